import { expect, test } from "vitest";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { chooseHeldOut } from "@/server/optimizations/holdout";
import { workflowMd } from "@/test/support/measurements";
import { callTool, type Respond, submitAnswer } from "@/test/support/model-server";
import { casesOf, fixerWriting, isFixer, setUpOptimizing, WORDS } from "@/test/support/optimizations";
import { git } from "@/test/support/scratch";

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

test("a fixer gets held-out answers neither from an earlier round's diff nor through a column", async () => {
  const rows = WORDS.map((word, index) => `c${index} | ${word} | ${word.toUpperCase()}`);
  const markdown = workflowMd("sh task.sh ${word}", {
    "Success Criteria": '- Output contains "${expected}"',
    Fixtures: ["ID | word | expected", "---|---|---", ...rows].join("\n"),
  }).replaceAll("\n", "\r\n");
  const edits = [
    { old_string: "---|---|---", new_string: "---|---|---\nc9 | own | own" },
    { old_string: "sh task.sh ${word}", new_string: "sh task.sh ${expected}" },
  ];
  const { optimize, briefs } = await setUpOptimizing({
    files: { "post/workflow.md": markdown, "task.sh": 'echo "$1"\n' },
    respond: ({ turn }) =>
      turn === 1 ? callTool("edit_file", { path: "post/workflow.md", ...edits.shift() }) : "Fix: Done.",
  });
  const { rounds, heldOut } = await optimize({ quick: true, runs: 2, holdout: 0.5, maxIterations: 2 });
  expect(rounds).toMatchObject([
    { kept: false, rejection: expect.stringContaining("the fixtures") },
    { kept: false, rejection: expect.stringContaining("now gets the column expected") },
  ]);
  expect(briefs()[1]).toContain("+c9 | own | own");
  expect(briefs()[1]).not.toMatch(new RegExp(heldOut.map((id) => WORDS[Number(id[1])]).join("|"), "i"));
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
  const proposal = { quick: true, runs: 1, workflow: { name: folder }, maxIterations: 1 };
  const { rounds, heldOut } = await optimize({ ...proposal, holdout: 0.5 });
  expect(rounds).toMatchObject([{ kept: true }]);
  const seen = JSON.stringify(model.requests.filter(isFixer).map(({ messages }) => messages));
  expect(seen).toContain(`which you may change (${folder}/SKILL.md)`);
  expect(["apple", "birch"].filter((id) => !seen.includes(id))).toEqual(heldOut);
  expect((await optimize(proposal)).rounds).toMatchObject([
    { kept: false, rejection: expect.stringContaining(`the fixtures (${folder}/evals/extra.txt)`) },
  ]);
});
