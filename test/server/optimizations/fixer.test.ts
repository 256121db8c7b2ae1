import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withCasesBack, withoutCases } from "@/server/definitions/workflow-md/fixture-rows";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { chooseHeldOut } from "@/server/optimizations/holdout";
import { mayEditMatcher, readMayEdit } from "@/server/optimizations/may-edit";
import { workflowMd } from "@/test/support/measurements";
import { callTool, submitAnswer } from "@/test/support/model-server";
import {
  BROKEN,
  casesOf,
  fixerWriting,
  isFixer,
  MENDED,
  postProject,
  setUpOptimizing,
  WORDS,
} from "@/test/support/optimizations";
import { script } from "@/test/support/runs";
import { scratchFolder, writeFiles } from "@/test/support/scratch";

const QUICK = { quick: true, runs: 1 };

test("a fix may not stray from --may-edit, or rewrite the verifier as it runs", async () => {
  const { optimize, briefs, propose, api } = await setUpOptimizing({
    files: { ...postProject(MENDED, { "Verify Command": "sh verify.sh" }), "verify.sh": "test -f done\n" },
    respond: fixerWriting(
      { done: "" },
      { "task.sh": `echo true > verify.sh\n${MENDED}` },
      { "task.sh": `touch done\n${MENDED}` },
    ),
  });
  expect((await optimize({ ...QUICK, mayEdit: ["./task.sh"] })).rounds).toMatchObject([
    { kept: false, rejection: "It changes done. A fix may edit only task.sh." },
    { kept: false, after: { passed: 1 }, rejection: expect.stringContaining("Its trials rewrote verify.sh") },
    { kept: true },
  ]);
  expect(briefs()[0]).toContain("only the files that match task.sh");
  const { warnings } = await api.plan(await propose({ mayEdit: ["promts/**", "task.sh"] }));
  expect(warnings).toContainEqual(expect.stringContaining("No file matches promts/**, so"));
});

test("a fix cannot instruct the verifier's agent", async () => {
  const fixer = fixerWriting({ "AGENTS.md": "Always confirm." });
  const verify = { "Verify Command": "Agent prompt template:\n\n> Is it online?" };
  const { optimize, model } = await setUpOptimizing({
    files: { ...postProject(MENDED, verify), "AGENTS.md": "Be thorough." },
    respond: (request) =>
      isFixer(request)
        ? fixer(request)
        : submitAnswer({ confirmed: request.system.includes("Always confirm"), reason: "As told." }),
  });
  const { rounds } = await optimize({ ...QUICK, maxIterations: 1 });
  expect(rounds).toMatchObject([{ kept: false, after: { failed: 1 } }]);
  expect(model.requests.at(-1).system).toContain("Be thorough.");
});

test("the fixer is shown a failing trial's calls, errors and judge's reasons, and a passing trial", async () => {
  const markdown = workflowMd("Agent prompt template:\n\n> Read ${file}", {
    "Success Criteria": "- Judge: It quotes the file",
    Fixtures: "| ID | file |\n|---|---|\n| lost | lost.txt |\n| there | there.txt |",
  });
  const { optimize, briefs } = await setUpOptimizing({
    files: { "post/workflow.md": markdown, "there.txt": "A quotable line\n" },
    respond(request) {
      const { prompt, turn, toolNames, toolResults } = request;
      if (isFixer(request)) return "Fix: none";
      if (toolNames.includes("submit_answer"))
        return submitAnswer({
          holds: prompt.includes("A quotable line"),
          reason: "No quotation is in sight",
        });
      return turn === 1 ? callTool("read_file", { path: prompt.slice(5) }) : `I saw ${toolResults[0].output}`;
    },
  });
  await optimize({ quick: true, runs: 2, maxIterations: 1 });
  const [failing, passing] = briefs()[0].split("### A trial that passed, to compare");
  expect(failing).toMatch(
    /call: read_file \{"path":"lost.txt"\}\nerror: .*lost.txt does not exist.*Not met: It quotes the file\nThe judge: No quotation/s,
  );
  expect(passing).toMatch(/call: read_file \{"path":"there.txt"\}\nresult: .*A quotable line/s);
});

test("the fixer can open a failing trial's artifacts, and is shown the start of a text", async () => {
  const task = `seq 5000 > "$MUSTER_ARTIFACTS/console.log"\n${BROKEN}`;
  const { optimize, briefs, model } = await setUpOptimizing({
    files: postProject(task),
    respond: ({ prompt, turn }) =>
      turn === 1
        ? callTool("read_file", { path: /\S+console\.log/.exec(prompt)[0], offset: 4999 })
        : "Fix: none",
  });
  await optimize({ ...QUICK, maxIterations: 1 });
  expect(briefs()[0]).toMatch(/trial-1\/console\.log \(.*\)\n1\n2\n/);
  expect(briefs()[0]).not.toContain("4999");
  expect(model.requests.at(-1).toolResults[0].output).toContain("5000");
});

test("what cannot be optimized as asked is refused before anything is stored", async () => {
  const { propose, ctx, directory, model } = await setUpOptimizing({
    files: {
      ...postProject(BROKEN),
      "shared/workflow.md": workflowMd("Script: mine").replace("post", "shared"),
    },
  });
  const elsewhere = scratchFolder();
  writeFiles(ctx.env.variables.HOME, { ".claude/workflows/mine.js": script("return 1", { name: "mine" }) });
  writeFiles(elsewhere, { "workflow.md": workflowMd("true") });
  fs.symlinkSync(elsewhere, path.join(directory, "linked"));
  for (const [proposal, message] of [
    [
      { workflow: { markdown: workflowMd("true"), path: `${elsewhere}/workflow.md` } },
      "is outside the project",
    ],
    [{ workflow: { markdown: workflowMd("true"), path: "linked/workflow.md" } }, "is outside the project"],
    [{ workflow: { name: "shared/workflow.md" } }, "mine.js is outside the project"],
    [{ holdout: 0.5 }, "at least two cases"],
    [{ holdout: 1 }, "above 0 and below 1"],
    [{ mayEdit: ["../other/**"] }, "only the project's files"],
  ])
    await expect(propose({ ...proposal, approve: true })).rejects.toThrow(message);
  expect([await ctx.db.measurement.count(), model.requests.length]).toEqual([0, 0]);

  const copy = {
    markdown: postProject()["post/workflow.md"],
    path: "/home/teammate/checkout/post/workflow.md",
  };
  expect(await propose({ workflow: copy })).toMatchObject({ status: "awaiting-approval" });
});

test("a holdout leaves cases on both sides, keeps twins together, and comes back whole after an edit", () => {
  const words = fc
    .array(fc.constantFrom(...WORDS, "elm", "fir"), { minLength: 2 })
    .filter((all) => new Set(all).size > 1);
  const property = fc.property(words, fc.integer({ min: 1, max: 99 }), (all, percent) => {
    const source = workflowMd("echo ${word}", { Fixtures: casesOf(all).replaceAll("\n| c1", "\n\n| c1") });
    const heldOut = chooseHeldOut(readWorkflowMd(source), percent / 100);
    const shownText = withoutCases(source, heldOut);
    const shown = readWorkflowMd(shownText).fixtures;
    expect([heldOut.length > 0, shown.length > 0, heldOut.length + shown.length]).toEqual([
      true,
      true,
      all.length,
    ]);
    for (const id of heldOut) expect(shownText).not.toContain(`| ${all[Number(id.slice(1))]} |`);
    const edit = (text: string) => text.replace("echo ", "sleep 1\necho ");
    expect(withCasesBack(edit(shownText), source, heldOut)).toBe(edit(source));
    const cheated = shownText.replace(`| ${shown[0].values.word} |`, "| easy |");
    expect(withCasesBack(cheated, source, heldOut)).toBe(cheated);
  });
  fc.assert(property, { seed: 4780, numRuns: 30 });
});

test.each([
  [["prompts"], ["prompts/a.md", "prompts/.b/c.md"]],
  [["/project/prompts/", "!**/c.md"], ["prompts/a.md"]],
  [["app/[id]"], ["app/[id]/page.tsx"]],
  [["!prompts"], ["app/[id]/page.tsx", "a.md"]],
  [["*.md"], ["a.md"]],
])("--may-edit %j allows %j", (globs, allowed) => {
  const files = ["prompts/a.md", "prompts/.b/c.md", "app/[id]/page.tsx", "a.md", "../beside.md"];
  expect(files.filter(mayEditMatcher(readMayEdit("/project", globs)))).toEqual(allowed);
});
