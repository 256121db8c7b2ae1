import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { KeyLanes } from "@/server/models/prompt-cache/key-lanes";
import { PrefixTree } from "@/server/models/prompt-cache/prefix-tree";
import { WarmUps } from "@/server/models/prompt-cache/warm-ups";
import { longBrief } from "@/test/support/prompt-cache";

const BRIEF = longBrief(5000);
const live = () => new AbortController().signal;

function treeOf(prompts: string[]) {
  const tree = new PrefixTree();
  for (const prompt of prompts) tree.add(prompt);
  return tree;
}
const placesOf = (tree: PrefixTree, prompt: string) => tree.cutsOf(prompt).map(({ at }) => at);

afterEach(() => void vi.useRealTimers());

describe("cuts", () => {
  test("fall at the start of the line where prompts part, and nowhere in a prompt that shares nothing", () => {
    const prompts = [`${BRIEF}Task 10`, `${BRIEF}Task 11`, `${BRIEF}Task 2`, `Other ${BRIEF}`];
    const tree = treeOf(prompts);
    expect(prompts.map((prompt) => placesOf(tree, prompt))).toEqual([...Array(3).fill([BRIEF.length]), []]);
  });

  test("stay where they were when a later prompt shares less", () => {
    const tree = treeOf([`${BRIEF}Task 1`, `${BRIEF}Task 2`]);
    expect(placesOf(tree, `${BRIEF}Task 1`)).toEqual([BRIEF.length]);
    tree.add(`${BRIEF.slice(0, 2500)}Something else`);
    tree.add(`${BRIEF}Task 3`);
    expect(placesOf(tree, `${BRIEF}Task 3`)).toEqual([BRIEF.length]);
  });

  test("lie in shared text, split no character and leave no blank block", () => {
    const piece = fc
      .tuple(
        fc.constantFrom("😀", "😁", "a", " ", "\n", "a word ", "a line\n"),
        fc.constantFrom(1, 2, 700, 1500),
      )
      .map(([text, times]) => text.repeat(times));
    const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
    const property = fc.property(text, fc.array(text, { minLength: 2, maxLength: 6 }), (start, ends) => {
      const prompts = ends.map((end) => start + end);
      const tree = treeOf(prompts);
      for (const prompt of prompts) {
        const places = placesOf(tree, prompt);
        for (const [index, at] of places.entries()) {
          const block = prompt.slice(places[index - 1], at);
          expect(block.isWellFormed() && block.trim() !== "" && prompt.slice(at).trim() !== "").toBe(true);
          expect(prompts.filter((other) => other.startsWith(prompt.slice(0, at))).length).toBeGreaterThan(1);
        }
      }
    });
    fc.assert(property, { seed: 14, numRuns: 300 });
  });

  test("are found among 10,000 prompts, of which one is kept in memory", () => {
    const prompts = Array.from({ length: 10_000 }, (_, index) => `${BRIEF}Task ${index}`);
    const tree = treeOf(prompts);
    expect(new Set(prompts.flatMap((prompt) => placesOf(tree, prompt)))).toEqual(new Set([BRIEF.length]));
    expect(tree.heldLength).toBe(prompts[0].length);
  });
});

describe("a request with the prefix of one under way", () => {
  async function follow(warmUps: WarmUps) {
    const state = { hasGone: false };
    void warmUps.enter(["brief"], live(), () => {}).then(() => (state.hasGone = true));
    await vi.advanceTimersByTimeAsync(0);
    return state;
  }

  test("waits ten seconds at most", async () => {
    vi.useFakeTimers();
    const warmUps = new WarmUps();
    warmUps.use(["brief"]);
    const followers = [await follow(warmUps), await follow(warmUps)];
    await vi.advanceTimersByTimeAsync(9999);
    expect(followers).toEqual([{ hasGone: false }, { hasGone: false }]);
    await vi.advanceTimersByTimeAsync(1);
    expect(followers).toEqual([{ hasGone: true }, { hasGone: true }]);
  });

  test("waits again only once the cache has expired", async () => {
    vi.useFakeTimers();
    const warmUps = new WarmUps();
    warmUps.use(["brief"]).responseBegan();
    expect([await follow(warmUps), await follow(warmUps)]).toEqual([{ hasGone: true }, { hasGone: true }]);
    await vi.advanceTimersByTimeAsync(6 * 60_000);
    expect([await follow(warmUps), await follow(warmUps)]).toEqual([{ hasGone: true }, { hasGone: false }]);
  });
});

test("a full key is used again a minute later", () => {
  vi.useFakeTimers();
  const lanes = new KeyLanes();
  const first = lanes.join("brief", live());
  expect(Array.from({ length: 20 }, () => first.take()).filter(Boolean)).toHaveLength(14);
  expect(lanes.join("brief", live())).not.toBe(first);
  vi.advanceTimersByTime(60_000);
  expect(lanes.join("brief", live())).toBe(first);
});
