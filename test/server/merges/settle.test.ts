import fc from "fast-check";
import { expect, it } from "vitest";
import { settle } from "@/worker/drivers/merge/settle";

/** A change is a number, and a tree is the sorted numbers that it holds. */
async function settleNumbers(size: number, passes: (held: number[]) => boolean, rivals: number[][] = []) {
  const read = (tree: string): number[] => JSON.parse(tree);
  const checked = new Set<string>();
  const { stack, rejected, conflicts } = await settle(
    { tree: "[]", steps: [] },
    Array.from({ length: size }, (_, index) => index),
    {
      apply: async (tree, change) => ({
        tree: JSON.stringify([...read(tree), change].sort((a, b) => a - b)),
        conflict: rivals.some(
          ([a, b]) => (a === change && read(tree).includes(b)) || (b === change && read(tree).includes(a)),
        )
          ? { files: [], isBinary: false }
          : null,
      }),
      findFailure: async ({ tree }) => (checked.add(tree), passes(read(tree)) ? null : { failure: "failed" }),
    },
  );
  return { merged: read(stack.tree), rejected: [...rejected.keys()], conflicts, checks: checked.size };
}

it("finds exactly the changes that break the check, with one check when there are none", () =>
  fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 64 }),
      fc.uniqueArray(fc.nat(63), { maxLength: 4 }),
      async (size, picks) => {
        const broken = picks.filter((change) => change < size).sort((a, b) => a - b);
        const result = await settleNumbers(size, (held) => !held.some((change) => broken.includes(change)));
        expect(result.rejected).toEqual(broken);
        expect(result.merged).toHaveLength(size - broken.length);
        if (broken.length < 2)
          expect(result.checks).toBeLessThanOrEqual(1 + broken.length * 2 * Math.ceil(Math.log2(size)));
      },
    ),
    { seed: 1 },
  ));

it("ends on a tree that passed and gives each change one outcome, whatever the check and the conflicts", () =>
  fc.assert(
    fc.asyncProperty(
      fc.func(fc.boolean()),
      fc.array(fc.tuple(fc.nat(7), fc.nat(7))),
      async (passes, rivals) => {
        const { merged, rejected, conflicts } = await settleNumbers(8, passes, rivals);
        expect(merged.length === 0 || passes(merged)).toBe(true);
        expect([...merged, ...rejected, ...conflicts].sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
        for (const change of conflicts)
          expect(
            rivals.some((pair) => pair.includes(change) && pair.some((other) => merged.includes(other))),
          ).toBe(true);
      },
    ),
    { seed: 1 },
  ));

it("keeps changes that need each other, and one whose only rival is rejected", async () => {
  const needsLater = (held: number[]) => !held.includes(3) && (!held.includes(0) || held.includes(7));
  expect(await settleNumbers(8, needsLater)).toMatchObject({ rejected: [3] });
  const allOrNone = (held: number[]) => !held.includes(3) && held.length === 7;
  expect(await settleNumbers(8, allOrNone)).toMatchObject({ rejected: [3], merged: [0, 1, 2, 4, 5, 6, 7] });
  expect(await settleNumbers(4, (held) => !held.includes(0), [[0, 3]])).toMatchObject({
    merged: [1, 2, 3],
    conflicts: [],
  });
});
