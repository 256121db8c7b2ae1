import type { Tally } from "@/server/core/runs/run-status";
import type { CallSummary } from "@/server/core/runs/run-view";
import { type CallState, stateOf } from "./call-status";

export interface Phase {
  title: string;
  calls: CallSummary[];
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
  "reused",
];

export function tallyOf(calls: CallSummary[]): Tally {
  const counted = (test: (call: CallSummary) => boolean): number => calls.filter(test).length;
  return {
    total: calls.length,
    answered: counted(({ status }) => status === "answered"),
    failed: counted(({ status }) => status === "failed"),
    reused: counted(({ isReused }) => isReused),
  };
}

/** In the order of their first agents, and then the `declared` phases that have none yet. */
export function groupByPhase(calls: CallSummary[], declared: string[] = []): Phase[] {
  const groups = new Map<string, CallSummary[]>();
  for (const call of calls) {
    const group = groups.get(call.phase) ?? [];
    group.push(call);
    groups.set(call.phase, group);
  }
  for (const title of declared) if (!groups.has(title)) groups.set(title, []);
  return [...groups].map(([title, members]) => {
    const states = new Set(members.map(stateOf));
    const state = PRESSING_STATES.find((candidate) => states.has(candidate)) ?? "queued";
    return { title, calls: members, tally: tallyOf(members), state };
  });
}
