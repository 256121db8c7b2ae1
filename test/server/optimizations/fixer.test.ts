import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withCasesBack, withoutCases } from "@/server/definitions/workflow-md/fixture-rows";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { chooseHeldOut } from "@/server/optimizations/holdout";
import { mayEditMatcher, readMayEdit } from "@/server/optimizations/may-edit";
import { workflowMd } from "@/test/support/measurements";
import { callTool, type Respond, submitAnswer } from "@/test/support/model-server";
import {
  BROKEN,
  fixerWriting,
  isFixer,
  MENDED,
  postProject,
  setUpOptimizing,
} from "@/test/support/optimizations";
import { script } from "@/test/support/runs";
import { git, scratchFolder, writeFiles } from "@/test/support/scratch";

const QUICK = { quick: true, runs: 1 };
const WORDS = ["apple", "birch", "cedar", "dahlia"];

function casesOf(words: string[]) {
  const rows = words.map((word, index) => `| c${index} | ${word} | ${word.toUpperCase()} |`);
  return ["| ID | word | Success Pattern |", "|---|---|---|", ...rows].join("\n");
}

/** The task should shout its word, and only repeats it. */
const SHOUTING = workflowMd("sh task.sh ${word}", {
  Fixtures: casesOf(WORDS),
  Constraints: "- Timeout: 100s",
});

/** Looks everywhere for cases. In its first round it hard-codes the answers that it found, and then it mends the task. */
const cheatsFirst: Respond = ({ prompt, turn, toolResults }) => {
  const isFirstRound = !prompt.includes("Round 1");
  if (turn === 1) {
    const looks = [
      callTool("read_file", { path: "post/workflow.md" }),
      callTool("search_files", { pattern: "apple|birch|cedar|dahlia" }),
      callTool("shell", { command: "git show HEAD:post/workflow.md" }),
    ];
    return { toolCalls: looks.flatMap(({ toolCalls }) => toolCalls) };
  }
  if (turn > 2) return "Root cause: It did not shout.\nFix: It shouts.";
  const seen = [prompt, ...toolResults.map(({ output }) => output)].join();
  const answers = WORDS.filter((word) => seen.includes(word)).map(
    (word) => `${word}) echo ${word.toUpperCase()};;`,
  );
  const content = isFirstRound
    ? `case $1 in ${answers.join(" ")} *) echo $1;; esac\n`
    : 'echo "$1" | tr a-z A-Z\n';
  const longer = callTool("edit_file", { path: "post/workflow.md", old_string: "100s", new_string: "200s" });
  return {
    toolCalls: [
      ...callTool("write_file", { path: "task.sh", content }).toolCalls,
      ...(isFirstRound ? [] : longer.toolCalls),
    ],
  };
};

test("a fix that hard-codes the cases that it saw is not kept, and a real one is", async () => {
  const { optimize, ctx, model, directory, api } = await setUpOptimizing({
    files: { "post/workflow.md": SHOUTING.replaceAll("\n", "\r\n"), "task.sh": 'echo "$1"\n' },
    respond: cheatsFirst,
  });
  const result = await optimize({ holdout: 0.5, runs: 2, targetRate: 0.5, maxIterations: 2, parallel: 2 });
  expect(result).toMatchObject({
    outcome: "target-confirmed",
    rounds: [
      { kept: false, rejection: null, after: { passed: 0 } },
      { kept: true, verdict: "improved", after: { failed: 0 } },
    ],
  });
  const [heldOut, shown] = [true, false].map((side) =>
    WORDS.filter((_, index) => result.heldOut.includes(`c${index}`) === side),
  );
  const cheat = (await api.diff({ id: result.id, round: 1 })).patch;
  expect(WORDS.filter((word) => cheat.includes(word))).toEqual(shown);
  expect(cheat).not.toContain("workflow.md");
  const sentToFixers = JSON.stringify(
    model.requests.map(({ messages }) => messages.filter(({ role }) => role !== "assistant")),
  );
  expect(sentToFixers).not.toMatch(new RegExp(heldOut.join("|"), "i"));

  const proof = result.rounds.flatMap(({ before, after }) => [before.id, after.id]).concat(result.latest.id);
  const cases = await ctx.db.trial.groupBy({ by: ["fixture"], where: { measurementId: { in: proof } } });
  expect(cases.map(({ fixture }) => fixture).sort()).toEqual(result.heldOut);
  expect(git(directory, "show", `${result.branch}:post/workflow.md`)).toBe(
    SHOUTING.replace("100s", "200s").replaceAll("\n", "\r\n").trim(),
  );
});

test("a quick round compares on the held-out cases too, and a fix may not look the answers up", async () => {
  const [easy] = chooseHeldOut(readWorkflowMd(SHOUTING), 0.25).map((id) => WORDS[Number(id[1])]);
  const answering = (words: string[]) =>
    `case $1 in ${words.map((word) => `${word}) echo ${word.toUpperCase()};;`).join(" ")} esac\n`;
  const { optimize } = await setUpOptimizing({
    files: { "post/workflow.md": SHOUTING, "task.sh": answering([easy]) },
    respond: fixerWriting({ "task.sh": answering(WORDS) }, { "task.sh": "grep $1 post/workflow.md\n" }),
  });
  expect(await optimize({ quick: true, runs: 4, holdout: 0.25, maxIterations: 2 })).toMatchObject({
    ...{ branch: null, baseline: { passed: 1, failed: 3 } },
    rounds: [
      { kept: false, before: { passed: 4 }, after: { passed: 4 } },
      { kept: false, rejection: expect.stringContaining("task.sh now refers to workflow.md") },
    ],
  });
});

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

test("a skill's fixer may change the skill, and can neither see its held-out evals nor change any", async () => {
  const folder = ".claude/skills/post";
  const skill = (body: string) => `---\nname: post\ndescription: Posts\n---\n${body}\n`;
  const evals = ["apple", "birch"].map((id) => ({
    id,
    prompt: `Post ${id}`,
    assertions: [`It posts ${id} aloud`],
  }));
  const writes = fixerWriting({
    [`${folder}/SKILL.md`]: skill("Post loudly."),
    [`${folder}/evals/extra.txt`]: "",
  });
  const { optimize, model } = await setUpOptimizing({
    files: {
      [`${folder}/SKILL.md`]: skill("Post."),
      [`${folder}/evals/evals.json`]: JSON.stringify({ evals }),
    },
    async respond(request) {
      const { prompt, system, toolNames } = request;
      if (toolNames.includes("submit_answer"))
        return submitAnswer({ holds: prompt.includes("LOUD"), reason: "Heard" });
      if (!isFixer(request)) return system.includes("loudly") ? "LOUD" : "quiet";
      const reply = await writes(request);
      reply.toolCalls?.push(...callTool("read_file", { path: `${folder}/evals/evals.json` }).toolCalls);
      return reply;
    },
  });
  const proposal = { ...QUICK, workflow: { name: folder }, maxIterations: 1 };
  const { rounds, heldOut } = await optimize({ ...proposal, holdout: 0.5 });
  expect(rounds).toMatchObject([{ kept: true }]);
  const seen = JSON.stringify(model.requests.filter(isFixer).map(({ messages }) => messages));
  expect(seen).toContain(`which you may change (${folder}/SKILL.md)`);
  expect(["apple", "birch"].filter((id) => !seen.includes(id))).toEqual(heldOut);
  expect((await optimize(proposal)).rounds).toMatchObject([
    { kept: false, rejection: expect.stringContaining(`the fixtures (${folder}/evals/extra.txt)`) },
  ]);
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
