import { z } from "zod";
import { CATEGORIES, type Category } from "@/server/core/categories/category";
import { storedObject } from "@/server/core/stored";

const loopTrialSchema = storedObject({
  outcome: z.enum(["passed", "failed", "unverified"]),
  /** Set for a failed trial. */
  category: z.enum(CATEGORIES).nullable(),
  /** Its cost, turns or duration, when the loop lowers one of them. */
  figure: z.number().nullish(),
});
export type LoopTrial = z.infer<typeof loopTrialSchema>;

/** What the driver records once it has carried out the action of the same type. */
export const loopStepSchema = z.discriminatedUnion("type", [
  /** Each side's trials in the order they were planned, not the order they ended in. */
  storedObject({
    type: z.literal("trials"),
    current: z.array(loopTrialSchema).readonly(),
    candidate: z.array(loopTrialSchema).readonly(),
  }),
  /** Recorded whether or not the command succeeded: the next trials show that. */
  storedObject({ type: z.literal("recover"), category: z.enum(CATEGORIES) }),
  storedObject({ type: z.literal("space") }),
  /** `changed` is false when there is nothing to test: no edit, a rejected edit, or a failed rebuild. */
  storedObject({ type: z.literal("fix"), changed: z.boolean() }),
  storedObject({ type: z.literal("keep") }),
  storedObject({ type: z.literal("revert") }),
]);
export type LoopStep = z.infer<typeof loopStepSchema>;

export interface OpenRound {
  changed: boolean;
  current: LoopTrial[];
  candidate: LoopTrial[];
  /** Trials of the candidate alone. */
  solo: LoopTrial[];
}

export interface LoopHistory {
  trialCount: number;
  /** Those outside any comparison. */
  checkTrials: number;
  rounds: number;
  keptRounds: number;
  /** Rounds and trials since the start or the last kept fix. */
  staleRounds: number;
  staleTrials: number;
  recovered: Category[];
  spaced: boolean;
  open: OpenRound | null;
  /** The current version's trials outside any round, under today's conditions. */
  solo: LoopTrial[];
  /** The same, with its trials in rounds. Those that won it its place are left out, as they flatter it. */
  seen: LoopTrial[];
  /** The same, with those too. A test that is valid whenever it stops may count them. */
  all: LoopTrial[];
}

export function readHistory(steps: readonly LoopStep[]): LoopHistory {
  const history: LoopHistory = {
    trialCount: 0,
    checkTrials: 0,
    rounds: 0,
    keptRounds: 0,
    staleRounds: 0,
    staleTrials: 0,
    recovered: [],
    spaced: false,
    open: null,
    solo: [],
    seen: [],
    all: [],
  };
  for (const step of steps) apply(history, step);
  return history;
}

function apply(history: LoopHistory, step: LoopStep): void {
  switch (step.type) {
    case "trials":
      return addTrials(history, step.current, step.candidate);
    case "recover":
      history.recovered.push(step.category);
      return startAfresh(history, []);
    case "space":
      history.spaced = true;
      return startAfresh(history, []);
    case "fix":
      history.rounds++;
      history.open = { changed: step.changed, current: [], candidate: [], solo: [] };
      return;
    case "keep":
      history.keptRounds++;
      history.staleRounds = history.staleTrials = 0;
      return startAfresh(history, history.open?.solo ?? [], history.open?.candidate);
    case "revert":
      history.staleRounds++;
      history.open = null;
  }
}

function addTrials(
  history: LoopHistory,
  current: readonly LoopTrial[],
  candidate: readonly LoopTrial[],
): void {
  const { open } = history;
  history.trialCount += current.length + candidate.length;
  history.staleTrials += current.length + candidate.length;
  if (current.length === 0 || candidate.length === 0)
    history.checkTrials += current.length + candidate.length;
  for (const trial of current) {
    history.all.push(trial);
    history.seen.push(trial);
    (open?.current ?? history.solo).push(trial);
  }
  for (const trial of candidate) (current.length > 0 ? open?.candidate : open?.solo)?.push(trial);
}

function startAfresh(
  history: LoopHistory,
  trials: readonly LoopTrial[],
  winning: readonly LoopTrial[] = [],
): void {
  history.open = null;
  history.all = [...winning, ...trials];
  history.solo = [...trials];
  history.seen = [...trials];
}
