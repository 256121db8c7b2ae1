import type { Check } from "@/server/merges/find-merge";
import type { Applied } from "@/server/runs/branches/apply-change";

/** The changes that are merged so far, each with the tree that it led to. */
export interface Stack<Change> {
  tree: string;
  steps: { change: Change; tree: string }[];
}

export interface Judges<Change> {
  apply(tree: string, change: Change): Promise<Applied>;
  /** Null when the stack is fine. It must remember its answers, since it is asked about the same tree again. */
  findFailure(stack: Stack<Change>): Promise<Check | null>;
}

export interface Settled<Change> {
  stack: Stack<Change>;
  conflicts: Change[];
  rejected: Map<Change, Check>;
}

/**
 * Adds to `start` the changes that merge and pass. All are tried together, so one check is enough when all is well.
 * A group that fails is halved, and each half is tried on top of all that has passed.
 */
export async function settle<Change>(
  start: Stack<Change>,
  changes: Change[],
  judges: Judges<Change>,
): Promise<Settled<Change>> {
  let stack = start;
  const rejected = new Map<Change, Check>();

  const add = async (group: Change[]): Promise<Check | null> => {
    const next = { tree: stack.tree, steps: [...stack.steps] };
    for (const change of group) {
      const { tree, conflict } = await judges.apply(next.tree, change);
      if (conflict) continue;
      next.tree = tree;
      next.steps.push({ change, tree });
    }
    const failure = next.steps.length === stack.steps.length ? null : await judges.findFailure(next);
    if (failure) return failure;
    stack = next;
    for (const { change } of stack.steps) rejected.delete(change);
    return null;
  };

  const bisect = async (group: Change[]): Promise<void> => {
    const failure = await add(group);
    const [first] = group;
    if (!failure || first === undefined) return;
    if (group.length === 1) return void rejected.set(first, failure);
    const half = Math.ceil(group.length / 2);
    await bisect(group.slice(0, half));
    await bisect(group.slice(half));
  };
  await bisect(changes);

  // Halving parts changes that need each other: one may pass now that a later one is in, or all but one together.
  const suspects = (): Change[] => [...rejected.keys()];
  let before;
  do {
    before = rejected.size;
    for (const change of suspects()) await add([change]);
    if (rejected.size < before || before < 3) continue;
    for (const change of suspects()) {
      if (rejected.size === before) await add(suspects().filter((other) => other !== change));
    }
  } while (rejected.size < before);

  const merged = new Set(stack.steps.map(({ change }) => change));
  return {
    stack,
    rejected,
    conflicts: changes.filter((change) => !merged.has(change) && !rejected.has(change)),
  };
}
