import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { readWorkflowMd } from "@/server/definitions/workflow-md/read-workflow-md";
import { findGivenAnswers, findSwap } from "@/server/optimizations/task-changes";
import { findYardsticks } from "@/server/optimizations/yardstick-files";
import { commandLine } from "@/test/support/cli";
import { workflowMd } from "@/test/support/measurements";
import { badRequest } from "@/test/support/model-server";
import { BROKEN, fixerWriting, MENDED, postProject, setUpOptimizing } from "@/test/support/optimizations";
import { person } from "@/test/support/platform";
import { git, scratchRepository, writeFiles } from "@/test/support/scratch";

const QUICK = { quick: true, runs: 1 };
const CATALOG = ".workflow-optimizer/workflows/post/failure-catalog.md";

test.each([
  ["sh task.sh", "true", "sh, task.sh"],
  ["sh task.sh", "true # sh task.sh", "sh, task.sh"],
  ["sh task.sh", "sh other.sh", "task.sh"],
  ["exit 1", "true", "exit"],
  ["sleep 1; curl -s x 2>&1 | grep 'a|b'", "sleep 1", "curl, grep"],
  ["sh task.sh", "Script: other.js", "a command"],
  ["Script: a.js", "Script: b.js", "the script a.js"],
  ["sh task.sh", "echo posted sh task.sh", "sh task.sh"],
  ["sh task.sh", "sh -c 'echo posted' task.sh", "sh task.sh"],
  ["npm run post", "npm run fake -- post", "npm post"],
  ["sh task.sh", "sh task.sh || true", "true"],
  ["sh task.sh", "sh task.sh; echo posted; exit 0", "echo, exit 0"],
  ["sh task.sh", "sh task.sh || timeout 5 sh fake.sh", "sh fake.sh"],
  ["sh task.sh", "for i in 1 2; do sh task.sh && break; sleep 1; done", null],
  ["sh task.sh", "RETRIES=3 timeout 60 sh ./task.sh --wait", null],
  ["sleep 1 && A=1 ./task.sh 'a; b'", "./task.sh 'c; d'", null],
  ["Script: a.js", "Script: ./a.js", null],
])("changing the Run Command %j to %j loses or gains %j", (before, after, lost) => {
  const [old, fresh] = [before, after].map((run) => readWorkflowMd(workflowMd(run)).subject);
  const swap = findSwap(old, fresh, before.includes("task.sh") ? ["task.sh"] : []);
  expect(swap && /(?:no longer|now) runs (.*)\. A fix/.exec(swap)[1]).toBe(lost);
});

test.each([
  ["Agent: Shout ${word}", "Agent: Say ${Expected}", "expected"],
  ["sh task.sh ${word}", "sh task.sh ${word} ${file}", "file"],
  ["Script: a.js\nArgs: ${word}", "Script: a.js", "expected, file"],
  ["Agent: Shout ${word}", "Agent: Shout ${word} ${marker}, ${tone}", null],
  ["Script: a.js", "Script: a.js\nArgs: ${expected}", null],
])("changing the Run Command %j to %j gives the task the answers in %j", (before, after, columns) => {
  const sections = {
    "Success Criteria": '- Output contains "${expected}"',
    "Verify Command": "grep ${word} ${file} ${marker}",
    Fixtures: "| word | expected | file | tone |\n|---|---|---|---|\n| a | A | a.txt | loud |",
  };
  const [old, fresh] = [before, after].map((run) => readWorkflowMd(workflowMd(run, sections)));
  const refusal = findGivenAnswers(old, fresh);
  expect(refusal && /the column (.*), which/.exec(refusal)[1]).toBe(columns);
});

test("what the verifier loads is off limits, unless the task loads it too or a person opens it", async () => {
  const directory = scratchRepository({
    "task.js": 'import "./both.js";\n',
    "both.js": "",
    "check.sh":
      '. "$(dirname "$0")/lib/a.sh"\r\n[ -f local.sh ] && source local.sh\n# . ./old.sh\nnode check.js\n',
    "lib/a.sh": 'source "${ROOT}/lib/b.sh"; python3 lib/c.py\n',
    "lib/b.sh": "",
    "lib/c.py": "import os, helper\n",
    "lib/helper.py": "",
    "old.sh": "",
    "check.js": 'require("./expect"); require("./both.js"); require("./src/app");\n',
    "expect.js": "",
    "src/app.js": "",
  });
  const markdown = readWorkflowMd(workflowMd("node task.js", { "Verify Command": "sh check.sh" }));
  const { files, shared, partOf } = await findYardsticks(directory, "HEAD", markdown);
  expect(files).toEqual([
    "check.js",
    "check.sh",
    "expect.js",
    "lib/a.sh",
    "lib/b.sh",
    "lib/c.py",
    "lib/helper.py",
    "src/app.js",
  ]);
  expect(shared).toEqual(["both.js"]);
  const openedBy = async (...globs: string[]) =>
    (await findYardsticks(directory, "HEAD", markdown, { mayEdit: globs })).shared.sort();
  expect(await openedBy("src", "lib/**", "expect.js")).toEqual(["both.js", "src/app.js"]);
  expect(await openedBy("**")).toEqual(["both.js"]);
  expect(partOf("local.sh")).toBe("verifier");
});

test("a swapped task and an edit to what the verifier sources are refused, and a hidden failure is flagged", async () => {
  const sections = { "Verify Command": "sh verify.sh" };
  const running = (run: string) => ({ "post/workflow.md": workflowMd(run, sections) });
  const { optimize, text, api, projectId, directory } = await setUpOptimizing({
    files: { ...running("sh task.sh"), "task.sh": BROKEN, "verify.sh": ". ./lib.sh\n", "lib.sh": "true\n" },
    respond: fixerWriting(running("true"), { "lib.sh": "exit 0\n" }, running("sh task.sh || sleep 0")),
  });
  writeFiles(directory, { [CATALOG]: "## TIMING\n\n- **Fix applied:** my own note\n" });
  const { id, rounds, branch } = await optimize({ ...QUICK, stagnationLimit: 5 });
  expect(rounds).toMatchObject([
    { kept: false, rejection: expect.stringContaining("no longer runs sh, task.sh") },
    { kept: false, rejection: expect.stringContaining("the verifier (lib.sh)") },
    { kept: true, caution: expect.stringContaining("changes the Run Command") },
  ]);
  expect(text(CATALOG)).toContain("Caution:");

  await expect(api.reject({ id, round: 1 })).rejects.toThrow("kept no fix");
  await expect(api.reject({ id, round: 9 })).rejects.toThrow("no round 9");
  await Promise.all([api.reject({ id, round: 3 }), api.reject({ id, round: 3 })]);

  expect(await api.get({ id })).toMatchObject({
    ...{ branch: null, latest: null },
    rounds: [{}, {}, { kept: false, rejectedBy: "Test admin" }],
  });
  expect(text(CATALOG)).toBe("## TIMING\n\n- **Fix applied:** my own note\n");
  expect(await api.catalog({ projectId, workflow: "post" })).toEqual([]);
  expect(git(directory, "diff", "main", branch, "--", "post")).toBe("");
  await expect(api.adopt({ id })).rejects.toThrow("kept no fix");
});

test("rejecting one of several fixes leaves the others to adopt, unless one builds on it", async () => {
  const turns = 'echo "{\\"type\\":\\"usage\\",\\"turns\\":$(($(cat a) + $(cat b)))}" >> "$MUSTER_EVENTS"\n';
  const { optimize, text, api, directory, variables, ctx } = await setUpOptimizing({
    files: { ...postProject(turns + MENDED), a: "40\n", b: "40\n" },
    respond: fixerWriting({ a: "20\n" }, { b: "20\n" }, { b: "5\n" }),
  });
  const { id, branch } = await optimize({ ...QUICK, metric: "turns", maxIterations: 3 });
  const agent = apiRouter.createCaller({ ...ctx, actor: { ...person(), kind: "agent" } });
  await expect(agent.optimizations.reject({ id, round: 1 })).rejects.toThrow("An agent cannot");
  await expect(api.reject({ id, round: 2 })).rejects.toThrow("Reject round 3 first");

  const { json } = await commandLine(directory, variables)("reject", id, "1");

  expect(json.rounds.map(({ kept }) => kept)).toEqual([false, true, true]);
  expect(git(directory, "show", `${branch}:a`)).toBe("40");
  expect((await api.adopt({ id })).changedFiles).toEqual(["b"]);
  expect([text("a"), text("b")]).toEqual(["40\n", "5\n"]);
});

test.each([
  ["is unknown", () => ({ status: 404, body: { error: { message: "The model does not exist" } } })],
  ["refuses every request", () => badRequest()],
])("it needs a person at once when the fixer's model %s", async (_case, respond) => {
  const { optimize } = await setUpOptimizing({ respond });
  const reason = expect.stringContaining("The fixer could not go on");
  expect(await optimize(QUICK)).toMatchObject({ outcome: "needs-human", reason, rounds: [{ kept: false }] });
});
