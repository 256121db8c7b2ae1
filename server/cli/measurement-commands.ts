import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import { jobIdOf, sidesOf } from "@/server/core/measurements/measurement-role";
import { confirm, hasTerminal } from "./confirm";
import { followInForeground, takeUp } from "./foreground";
import { MeasurementProgress } from "./measurement-progress";
import { measurementPlanText, measurementText } from "./measurement-text";
import { outlast } from "./outlast";
import { EXIT, printAnswer, printProgress } from "./output";
import type { Session } from "./session";
import type { WorkCommands } from "./work";

export const measurementCommands: WorkCommands = {
  async show({ api }, id) {
    const measurement = await api.measurements.get({ id });
    printAnswer(measurement, () => measurementText(measurement));
  },

  async wait(session, id, options) {
    const measurement = await followMeasurement(session, id, options);
    printAnswer(measurement, () => measurementText(measurement));
    process.exitCode = exitStatusOf(measurement);
  },
};

/** Gives the measurement once it is no longer going. */
async function followMeasurement(
  session: Session,
  id: string,
  options?: { isOnlooker: boolean },
): Promise<MeasurementDetail> {
  const { measurements } = session.api;
  const measurement = await takeUp(session, id, () => measurements.get({ id }));
  const { status } = measurement;
  if (!isLive(status)) return measurement;
  const sides = sidesOf(measurement);
  const progress = new MeasurementProgress(session.api, sides);
  await followInForeground(session, {
    id: jobIdOf(measurement),
    look: () => progress.look(),
    stop: () => measurements.stop({ id }),
    ...options,
  });
  return outlast(() => measurements.get({ id }));
}

/** Asks about a plan that awaits approval, and unless `detach` is set, sees it through. */
export async function carryOut(
  session: Session,
  proposed: MeasurementDetail,
  { detach = false }: { detach?: boolean },
): Promise<MeasurementDetail> {
  session.workId = proposed.id;
  const decided = proposed.status === "awaiting-approval" ? await decide(session, proposed) : proposed;
  const { id, url, status } = decided;
  if (status === "running") printProgress(`Measurement ${id} started: ${url}`);
  const measurement = detach ? decided : await followMeasurement(session, id);
  const isLeftRunning = detach && measurement.status === "running";
  if (!isLeftRunning) process.exitCode = exitStatusOf(measurement);
  return measurement;
}

async function decide({ api }: Session, proposed: MeasurementDetail): Promise<MeasurementDetail> {
  const { id, url, workflow } = proposed;
  const plan = await api.measurements.plan({ id });
  printProgress(measurementPlanText(workflow, plan));
  if (!hasTerminal() || plan.blocker !== null || plan.needsSecondApprover) {
    printProgress(`It awaits approval at ${url}, or with: muster approve ${id}`);
    return proposed;
  }
  return api.measurements[(await confirm("Run these trials?")) ? "approve" : "decline"]({ id });
}

/** Measurements that were proposed together pass the gate only if each of them does. */
function exitStatusOf({ status, gate, peers }: MeasurementDetail): number {
  const statuses = [status, ...peers.map((peer) => peer.status)];
  if (statuses.some((each) => each !== "completed" && each !== "failed")) return EXIT.notFinished;
  if (statuses.includes("failed")) return EXIT.failed;
  const gates = [gate, ...peers.map((peer) => peer.gate)];
  return gates.some((each) => each?.isMet === false) ? EXIT.failed : EXIT.success;
}
