import type { Tally } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";
import { type CallState, stateOf } from "./call-status";
import type { TreeCall } from "./step-rows";

export interface Phase {
  title: string;
  /** With its steps, which the tally leaves out. */
  calls: TreeCall[];
  tally: Tally;
  state: CallState;
}

/** A phase reads as the first of these that any of its agents is in. */
const PRESSING_STATES: CallState[] = [
  "working",
  "waiting",
  "queued",
  "failed",
  "unfinished",
  "answered",
  "done",
  "reused",
];

/** "3/4", "2 steps", or both. */
export function describeProgress({ tally, calls }: Phase): string {
  const steps = calls.length - tally.total;
  const parts = [tally.total > 0 && `${tally.answered}/${tally.total}`, steps > 0 && count(steps, "step")];
  return parts.filter(Boolean).join(" · ") || "no agents yet";
}

export function tallyOf(rows: TreeCall[]): Tally {
  const calls = rows.filter(({ step }) => !step);
  const counted = (test: (call: TreeCall) => boolean): number => calls.filter(test).length;
  return {
    total: calls.length,
    answered: counted(({ status }) => status === "answered"),
    failed: counted(({ status }) => status === "failed"),
    reused: counted(({ isReused }) => isReused),
  };
}

/** In the order of their first agents, and then the `declared` phases that have none yet. */
export function groupByPhase(calls: TreeCall[], declared: string[] = []): Phase[] {
  const groups = new Map<string, TreeCall[]>();
  for (const call of calls) {
    const group = groups.get(call.phase) ?? [];
    group.push(call);
    groups.set(call.phase, group);
  }
  for (const title of declared) if (!groups.has(title)) groups.set(title, []);
  return [...groups].map(([title, members]) => {
    // A command that exits with an error is often what the script goes on to mend.
    const states = new Set(members.map((call) => (call.step?.exitCode ? "done" : stateOf(call))));
    const state = PRESSING_STATES.find((candidate) => states.has(candidate)) ?? "queued";
    return { title, calls: members, tally: tallyOf(members), state };
  });
}
