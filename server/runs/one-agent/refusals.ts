/** Why an agent cannot be steered or retried, or null when it can. Its pane and the services both ask here. */
import { describeStatus, OPEN_CALL_STATUSES } from "@/server/core/runs/run-status";
import type { RunRow } from "@/server/runs/find-run";
import type { FoundAgent } from "./find-agent";

const PART_OF_OTHER_WORK =
  "This run is part of other work, such as a measurement, whose results must not depend on a person's help.";

export function whyNotSteer(run: RunRow, call: FoundAgent): string | null {
  if (!OPEN_CALL_STATUSES.includes(call.status)) return "This agent has already ended.";
  if (call.cancelledByName !== null) return `${call.cancelledByName} is stopping this agent.`;
  if (call.retriedByName !== null) return `${call.retriedByName} is having this agent start over. Try again.`;
  if (run.status === "stopping") return "This run is stopping.";
  if (run.parentId !== null) return PART_OF_OTHER_WORK;
  return run.dryRun ? "A dry run asks no model, so nothing would read a message." : null;
}

export function whyNotRetry(run: RunRow, call: FoundAgent): string | null {
  if (run.parentId !== null) return PART_OF_OTHER_WORK;
  if (call.status === "answered")
    return `This agent has answered. To ask it again, use: muster run --from ${run.id} --redo ${call.id}`;
  if (call.status === "queued" && call.startedAt === null) return "This agent has not started yet.";
  if (run.deletedAt !== null) return "This run was deleted.";
  if (run.status === "stopping" || run.status === "completed")
    return `This run is ${describeStatus(run.status)}.`;
  return null;
}
