import { expect, test } from "vitest";
import { readScriptFile } from "@/server/definitions/workflows/saved-workflows";
import { placeholderAnswer } from "@/server/definitions/scripts/placeholder";
import { play } from "./play-script";

const example = (name: string) => readScriptFile(`examples/${name}.js`);
const failingIn = (phase: string) => (request, ordinal) =>
  request.phase === phase ? null : placeholderAnswer(request, ordinal);

test.each([
  ["review-changes", undefined, 5],
  ["audit-routes", undefined, 5],
  ["migrate-files", "Replace moment with date-fns", 3],
  ["check-sources", undefined, 5],
])("%s goes through each of its phases in a dry run", async (name, args, agents) => {
  const script = await example(name);
  const { error, requests, effects } = await play(script, { args });
  expect(script).toMatchObject({ meta: { name }, warnings: [] });
  expect(error).toBeNull();
  expect(effects).not.toContainEqual(expect.objectContaining({ level: "warning" }));
  expect(requests).toHaveLength(agents);
  expect([...new Set(effects.flatMap(({ request }) => request?.phase ?? []))]).toEqual(
    script.meta.phases.map(({ title }) => title),
  );
  expect(requests.map(({ prompt }) => prompt).join()).not.toMatch(/undefined|\[object/);
});

test("a file whose review failed is not passed off as clean", async () => {
  const { result } = await play(await example("review-changes"), { answer: failingIn("Review") });
  expect(result.reviewed).toEqual([]);
  expect(result.notReviewed).toHaveLength(2);
});

test("a gap that nobody confirmed is kept, and marked", async () => {
  const { result } = await play(await example("audit-routes"), { answer: failingIn("Confirm") });
  expect(result.withGaps).toMatchObject([{ isConfirmed: false }, { isConfirmed: false }]);
  expect(result.findings[0]).toMatchObject({ file: expect.any(String), route: result.withGaps[0].route });
});

test("a migration asks what to change before it starts an agent", async () => {
  const { error, requests } = await play(await example("migrate-files"));
  expect(error?.message).toContain("Say what to change");
  expect(requests).toEqual([]);
});

test("sources that disagree make a claim disputed", async () => {
  const { result } = await play(await example("check-sources"), {
    args: { claim: "It is fast", sources: ["a.md", "b.md"] },
    answer: ({ label }) => ({
      verdict: label === "a.md" ? "supports" : "contradicts",
      quote: "",
      reason: "",
    }),
  });
  expect(result).toMatchObject([{ conclusion: "disputed" }]);
});
