import { type ApiOutputs, useTRPCClient } from "@/app/_client/trpc";
import { type LiveWork, useLiveWork } from "@/app/_work/use-live-work";
import { unpackCall } from "@/server/core/runs/call-packing";
import type { RunChanges } from "@/server/core/runs/run-view";

export type LiveRun = Omit<RunChanges, "log">;

type Feed = ApiOutputs["runs"]["feed"];

/** A run and its agents: a snapshot, then only what has changed since. */
export function useLiveRun(id: string, attempt?: number): LiveWork<LiveRun> {
  const api = useTRPCClient().runs;
  return useLiveWork<LiveRun, Feed>(["run", id, attempt], {
    get: (known, signal) => api.feed.query({ id, attempt, seen: positionOf(known) }, { signal }),
    watch: (known, onData) =>
      api.watch.subscribe({ id, attempt, seen: positionOf(known) }, { onData: ({ data }) => onData(data) }),
    apply: applyFeed,
    statusOf: ({ run }) => run.status,
    isIncremental: true,
  });
}

function positionOf(known: LiveRun | undefined): { attempt: number; revision: number } | undefined {
  return known && { attempt: known.run.attempt, revision: known.run.revision };
}

function applyFeed(known: LiveRun | undefined, packed: Feed): LiveRun {
  const feed = { ...packed, calls: packed.calls.map(unpackCall) };
  if (known && feed.run.revision < known.run.revision) return known;
  if (!known || feed.isWhole) return feed;
  return {
    ...feed,
    calls: withChanges(known.calls, feed.calls),
    steps: withChanges(known.steps, feed.steps),
  };
}

function withChanges<Row extends { id: string; position: number }>(known: Row[], changed: Row[]): Row[] {
  if (changed.length === 0) return known;
  const rows = new Map([...known, ...changed].map((row) => [row.id, row]));
  return [...rows.values()].sort((first, second) => first.position - second.position);
}
