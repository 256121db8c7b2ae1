import type { MergeView } from "@/server/core/merges/merge-view";
import { isLive, type RunStatus } from "@/server/core/runs/run-status";
import { followInForeground, takeUp } from "./foreground";
import { mergeText } from "./merge-text";
import { outlast } from "./outlast";
import { EXIT, plain, printAnswer, printProgress } from "./output";
import type { Session } from "./session";
import type { WorkCommands } from "./work";

const EXIT_STATUSES: Partial<Record<RunStatus, number>> = {
  completed: EXIT.success,
  partial: EXIT.failed,
  failed: EXIT.failed,
};

export const mergeCommands: WorkCommands = {
  async show(session, id) {
    await printMerge(session, id);
  },

  async wait(session, id, options) {
    const { merges } = session.api;
    let told: string | null = null;
    const look = async (): Promise<boolean> => {
      const { status, activity, missingWorker } = await merges.get({ id });
      const news = missingWorker ?? activity;
      if (news !== null && news !== told) printProgress(plain(news));
      told = news;
      return isLive(status);
    };
    if (isLive((await takeUp(session, id, () => merges.get({ id }))).status))
      await followInForeground(session, { id, look, stop: () => merges.stop({ id }), ...options });
    const { status } = await outlast(() => printMerge(session, id));
    process.exitCode = EXIT_STATUSES[status] ?? EXIT.notFinished;
  },
};

async function printMerge({ api }: Session, id: string): Promise<MergeView> {
  const view = await api.merges.get({ id });
  printAnswer(view, () => mergeText(view));
  return view;
}
