import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { isLive } from "@/server/core/runs/run-status";
import { followInForeground, takeUp } from "./foreground";
import { optimizationText, roundText } from "./optimization-text";
import { outlast } from "./outlast";
import { printLiveProgress } from "./live-progress";
import { EXIT, plain, printAnswer } from "./output";
import type { Session } from "./session";
import type { WorkCommands } from "./work";

export const optimizationCommands: WorkCommands = {
  async show(session, id) {
    await printOptimization(session, id);
  },

  async wait(session, id, options) {
    const { optimizations } = session.api;
    const told = new Set<string>();
    const look = async (): Promise<boolean> => showProgress(await optimizations.get({ id }), told);
    if (isLive((await takeUp(session, id, () => optimizations.get({ id }))).status))
      await followInForeground(session, { id, look, stop: () => optimizations.stop({ id }), ...options });
    process.exitCode = exitStatusOf(await outlast(() => printOptimization(session, id)));
  },
};

async function printOptimization({ api }: Session, id: string): Promise<OptimizationDetail> {
  const view = await api.optimizations.get({ id });
  printAnswer(view, () => optimizationText(view));
  return view;
}

/** Prints what is new, and says whether it is still going. In a terminal, a status line stays below. */
async function showProgress(view: OptimizationDetail, told: Set<string>): Promise<boolean> {
  const decided = view.rounds.filter(({ verdict }) => verdict !== null);
  const news = [
    ...view.remedies.map(({ text }) => text),
    ...decided.map(roundText),
    view.activity,
    view.missingWorker,
  ];
  const lines = news.filter((line): line is string => line !== null && !told.has(line));
  for (const line of lines) told.add(line);
  const isGoing = isLive(view.status);
  await printLiveProgress(
    lines.map(plain),
    isGoing ? `${view.trials} of at most ${view.mostTrials} trials` : null,
  );
  return isGoing;
}

function exitStatusOf({ outcome }: Pick<OptimizationDetail, "outcome">): number {
  if (outcome === null || outcome === "budget" || outcome === "stopped") return EXIT.notFinished;
  return outcome === "baseline-only" || outcome.startsWith("target-") ? EXIT.success : EXIT.failed;
}
