import { isLive, type RunStatus } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { followInForeground, takeUp } from "./foreground";
import { outlast } from "./outlast";
import { EXIT, printAnswer } from "./output";
import { RunProgress } from "./run-progress";
import { runText } from "./run-text";
import type { Session } from "./session";
import type { WorkCommands } from "./work";

export const runCommands: WorkCommands = {
  async show(session, id) {
    await printRun(session, id);
  },

  async wait(session, id, options) {
    await followRun(session, id, options);
    process.exitCode = exitStatusOf(await outlast(() => printRun(session, id)));
  },
};

export async function followRun(
  session: Session,
  id: string,
  options?: { isOnlooker: boolean },
): Promise<void> {
  const { api } = session;
  const isGoing = ({ status, pausedFor }: RunSummary): boolean => isLive(status) || pausedFor === "answer";
  if (!isGoing(await takeUp(session, id, () => api.runs.detail({ id })))) return;
  const progress = new RunProgress(api, id);
  await followInForeground(session, {
    id,
    look: (leaving) => progress.look(leaving),
    mayGoOn: async () => isGoing(await outlast(() => api.runs.detail({ id }))),
    stop: () => api.runs.stop({ id }),
    ...options,
  });
}

async function printRun({ api }: Session, id: string): Promise<RunStatus> {
  const run = await api.runs.get({ id });
  printAnswer(run, () => runText(run));
  return run.status;
}

function exitStatusOf(status: RunStatus): number {
  if (status === "completed") return EXIT.success;
  return status === "failed" || status === "partial" ? EXIT.failed : EXIT.notFinished;
}
