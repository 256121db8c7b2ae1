import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { readPlan } from "@/server/runs/read-plan";
import { resumeRun } from "@/server/runs/resume-run";
import { runWork } from "@/server/runs/run-work";
import { answerQuestion } from "@/server/runs/steps/answer-question";
import { listQuestions } from "@/server/runs/steps/questions";
import { readSteps } from "@/server/runs/steps/read-steps";
import { readSharedRun } from "@/server/shares/shared-run";
import { readInbox } from "@/server/views/read-inbox";
import { stopWork } from "@/server/work/stop";
import { updateProject } from "@/server/projects/update-project";
import { setUpMeasuring } from "@/test/support/measurements";
import { badRequest, callTool, silence, submitAnswer } from "@/test/support/model-server";
import { describeOnEachDatabase } from "@/test/support/postgres";
import { script, setUpRuns } from "@/test/support/runs";
import { git } from "@/test/support/scratch";
import { listenForWebhooks } from "@/test/support/webhooks";
import { driveJob } from "@/worker/drivers/drive-job";

const SECRET = "sk-test-4f9a1c77e2b0";

/** Runs with no worker: `drive` is one drive, which `halt` cuts off as a crash would. */
async function setUp(options: Parameters<typeof setUpRuns>[0] = {}) {
  const runs = await setUpRuns({ ...options, worker: false });
  const drive = (id: string, halt = new AbortController().signal, durationMs: number | null = null) =>
    driveJob(runs.ctx, id, { durationMs, drain: halt, halt, isForeground: true });
  const play = async (body: string, proposal: object = {}) => {
    const { id } = await runs.propose(body, { approve: true, ...proposal });
    await drive(id);
    return runs.read(id);
  };
  const file = (name: string) => path.join(runs.directory, name);
  const text = (name: string) => (fs.existsSync(file(name)) ? fs.readFileSync(file(name), "utf8") : "");
  return { ...runs, drive, play, file, text, steps: (id: string) => readSteps(runs.ctx.db, id) };
}

describe("shell() and glob()", () => {
  test("give what the command and git give, in the agents' environment, and count as no agent", async () => {
    const { play, file, steps, ctx } = await setUp({
      files: {
        ".gitignore": "built/\n",
        ...{ "src/b.js": "", "src/a.js": "", "src/a.test.js": "", "src/gone.js": "", "top.js": "" },
        ...{ "app/(shop)/[id].js": "", "src/[a].js": "", "key.txt": SECRET },
        ".claude/workflows/child.js": script(`return glob("*.js")`, { name: "child" }),
      },
      variables: { DEPLOY_TOKEN: SECRET },
    });
    fs.rmSync(file("src/gone.js"));
    fs.mkdirSync(file("built"));
    for (const name of ["built/x.js", "src/née.js"]) fs.writeFileSync(file(name), "");

    const run = await play(`return Promise.all([
      glob(["**/*.js", "!**/*.test.js"]), glob(["./app/(shop)/*.js", "./src/[a].js"]), workflow("child"),
      shell("echo out; echo err >&2; exit 3", { label: "exits" }),
      shell(["printf", "%s|", "$HOME; a b", 7]),
      shell("echo [$DEPLOY_TOKEN]; cat key.txt").then(({ stdout }) => stdout),
      shell(["no-such-program"]).then(({ exitCode }) => exitCode),
      shell("sleep 60", { timeoutMs: 50 }),
      ...[() => shell(["cat", undefined]), () => glob("../*"), () => ask("?", { choices: [] })].map(
        (call) => call().catch(({ message }) => message)),
    ]);`);
    expect(run).toMatchObject({ status: "completed", agents: { total: 0 }, caps: { agentsStarted: 0 } });
    expect(run.result).toEqual([
      [
        ".claude/workflows/child.js",
        "app/(shop)/[id].js",
        "src/[a].js",
        "src/a.js",
        "src/b.js",
        "src/née.js",
        "top.js",
      ],
      ["app/(shop)/[id].js", "src/[a].js"],
      ["top.js"],
      { exitCode: 3, stdout: "out\n", stderr: "err\n" },
      { exitCode: 0, stdout: "$HOME; a b|7|", stderr: "" },
      "[]\n[masked DEPLOY_TOKEN]",
      127,
      { exitCode: 124, stdout: "", stderr: expect.stringContaining("Timed out"), timedOut: true },
      expect.stringContaining("Entry 2"),
      expect.stringContaining("only the project's files"),
      expect.stringContaining("choices of ask()"),
    ]);
    expect(await steps(run.id)).toContainEqual(
      expect.objectContaining({ label: "exits", status: "done", outcome: "Exit code 3" }),
    );

    const shared = await readSharedRun(ctx, run.id, { hasDetails: false, from: 1 });
    expect(shared.steps.map(({ label }) => label)).toContain("exits");
    expect(JSON.stringify(shared)).not.toMatch(/key\.txt|printf|shop/);
  });

  test("a script's own shell, glob and ask keep their meaning", async () => {
    const { ctx, play, steps } = await setUp();
    const run = await play(`
      globalThis.glob = (pattern) => "my " + pattern;
      const answers = [ask("a"), glob("b")];
      function ask(question) { return "my " + question; }
      { let shell = "my c"; answers.push(shell); }
      return [...answers, (await shell("echo real")).stdout];`);
    expect(run.result).toEqual(["my a", "my b", "my c", "real\n"]);
    expect(await steps(run.id)).toHaveLength(1);
    expect((await readPlan(ctx, run)).steps).toEqual([{ kind: "shell", calls: 1, examples: ["echo real"] }]);
  });

  test("without shell access a command rejects at its line, and the plan says so first", async () => {
    const { ctx, play, text } = await setUp();
    const run = await play(`\nawait shell("echo ran > ran");`, { options: { access: "edit" } });
    expect(run).toMatchObject({
      status: "failed",
      error: { line: 3, message: expect.stringContaining("shell access") },
    });
    expect((await readPlan(ctx, run)).warnings.join()).toContain("--access shell");
    expect(text("ran")).toBe("");
  });

  test("a finished command is never run again, and one that was cut off is", async () => {
    const { ctx, start, drive, read, steps, log, file, text } = await setUp();
    const id = await start(`await shell("echo 1 >> ran");
      await shell("echo 2 >> ran; test -e go || sleep 60", { label: "slow" });`);
    const halt = new AbortController();
    const crashing = drive(id, halt.signal);
    await expect.poll(() => text("ran")).toBe("1\n2\n");
    halt.abort();
    await crashing;

    const stopping = drive(id);
    await expect.poll(() => text("ran")).toBe("1\n2\n2\n");
    await stopWork(ctx, runWork, { id });
    await stopping;
    expect((await steps(id)).map(({ status }) => status)).toEqual(["done", "cancelled"]);

    fs.writeFileSync(file("go"), "");
    await resumeRun(ctx, { id });
    // A slice that is over at once still finishes the command that it began.
    while ((await drive(id, undefined, 0)) === "more");
    expect([(await read(id)).status, text("ran")]).toEqual(["completed", "1\n2\n2\n2\n"]);
    expect((await steps(id)).map(({ restarts }) => restarts)).toEqual([0, 2]);
    expect(await log(id)).toEqual([expect.stringMatching(/^slow: It was cut off/)]);
  });

  test("--from takes their values until an agent changes files, and --incremental never does", async () => {
    const { play, text } = await setUp({
      respond: ({ prompt, turn }) =>
        prompt === "write" && turn === 1 ? callTool("write_file", { path: "new.txt", content: "x" }) : "Done",
    });
    const body = (prompt: string) => `await shell("printf a >> ran", { label: "first" });
      await agent("${prompt}");
      await shell("printf b >> ran");
      return glob("*.txt");`;
    const { id: from } = await play(body("think"));
    expect([(await play(body("ponder"), { from })).result, text("ran")]).toEqual([[], "ab"]);
    await play(body("think"), { from, redo: ["first"] });
    expect(text("ran")).toBe("aba");
    await play(body("think"), { incremental: true });
    expect(text("ran")).toBe("abaab");
    expect([(await play(body("write"), { from })).result, text("ran")]).toEqual([["new.txt"], "abaabb"]);
  });

  test("a dry run lists real files, runs no command, and takes given answers by label", async () => {
    const { play, propose, text, model } = await setUp({ files: { "a.js": "" } });
    const body = `return [
      await glob("*.js"), await shell("echo ran > ran"), await shell("npm test", { label: "test" }),
      await ask("Go?", { default: "no" }), await ask("Which?", { choices: ["x", "y"] }), await ask("Ship?"),
      ...(await parallel(["given", "fails", "misfit"].map((label) => () =>
        agent("Count", { label, schema: { type: "integer" } })))),
    ];`;
    const answers = { test: { exitCode: 1 }, "Ship?": "yes", given: 4, fails: null, misfit: "four", tset: 1 };
    const run = await play(body, { dryRun: true, answers });
    const silent = { stdout: "", stderr: "" };
    expect(run.result).toEqual([
      ["a.js"],
      { exitCode: 0, ...silent },
      { exitCode: 1, ...silent },
      "no",
      "x",
      "yes",
      4,
      null,
      null,
    ]);
    expect(run.failures[1].message).toContain('"misfit" does not fit: answer must be integer');
    expect(run.warnings).toEqual([expect.stringContaining('"tset"')]);
    expect([text("ran"), model.requests]).toEqual(["", []]);
    await expect(propose(body, { answers })).rejects.toThrow("--dry-run");
  });
});

describeOnEachDatabase("a question", (databaseVariables) => {
  test("lets other agents finish, pauses with no worker, and goes on in the same attempt once answered", async () => {
    const { ctx, project, play, drive, read, timesAsked } = await setUp({
      respond: ({ prompt }) => (prompt === "fail" ? badRequest() : "Done"),
      variables: await databaseVariables(),
    });
    await listenForWebhooks(ctx, { topics: ["approvals"] });
    const body = `return Promise.all([
      ask("Ship?", { choices: ["Yes", "No"] }), ask("How many?", { schema: { type: "integer", minimum: 1 } }),
      agent("fail").then(() => agent("work")),
    ]);`;
    const { id, ...paused } = await play(body);
    expect(paused).toMatchObject({
      status: "paused",
      pausedFor: "answer",
      agents: { total: 2, answered: 1 },
    });
    expect(await ctx.db.job.findUnique({ where: { id } })).toMatchObject({ state: "idle", holder: null });
    const [ship, many] = await listQuestions(ctx, { id });
    expect((await readInbox(ctx, { projectId: project.id })).questions).toEqual([ship, many]);

    const answer = (text: string, questionId?: string, actor = {}) =>
      answerQuestion({ ...ctx, actor: { ...ctx.actor, ...actor } }, { id, text, questionId });
    await expect(answer("yes")).rejects.toThrow(`--question: ${ship.id}`);
    await expect(answer("maybe", ship.id)).rejects.toThrow('one of "Yes", "No"');
    await expect(answer("0", many.id)).rejects.toThrow("must be >= 1");
    await expect(answer("yes", ship.id, { role: "viewer" })).rejects.toThrow("as a viewer");
    await expect(answer("yes", ship.id, { kind: "agent" })).rejects.toThrow("An agent cannot");
    expect((await answer(" yes\r\n", ship.id)).status).toBe("running");
    await expect(answer("no", ship.id)).rejects.toThrow('answered "Yes"');
    await drive(id);
    expect((await read(id)).reason).toBe("Waiting for an answer: How many?");

    await updateProject(ctx, { id: project.id, settings: { requireSecondApprover: true } });
    await expect(answer("3")).rejects.toThrow("other than the proposer");
    await answer("3", undefined, { id: "teammate", name: "Teammate" });
    await drive(id);
    expect(await read(id)).toMatchObject({ status: "partial", attempt: 1, result: ["Yes", 3, "Done"] });
    expect([timesAsked("fail"), timesAsked("work")]).toEqual([1, 1]);
    const audit = await ctx.db.auditEntry.findMany({ where: { action: "run.answer" } });
    expect(audit).toContainEqual(
      expect.objectContaining({ actorName: "Teammate", detail: 'answered "3" to "How many?" in demo' }),
    );
    const events = (await ctx.db.webhookDelivery.findMany()).map(({ eventJson }) => JSON.parse(eventJson));
    expect(events.map(({ type, detail }) => `${type} ${detail}`).sort()).toEqual([
      "run.answer_needed How many?",
      "run.answer_needed Ship?",
    ]);

    await updateProject(ctx, { id: project.id, settings: { requireSecondApprover: false } });
    expect((await play(body, { from: id })).result).toEqual(["Yes", 3, "Done"]);
  });
});

describe("ask()", () => {
  test("takes its default when its time is up, and is asked again after Stop and Resume", async () => {
    const { ctx, start, drive, read } = await setUp();
    const id = await start(
      `return [await ask("Go?", { default: "no", timeoutMs: 3_600_000 }), await ask("Why?")];`,
    );
    expect(await drive(id)).toBe("later");
    expect(await drive(id)).toBe("busy");
    const past = new Date(Date.now() - 1000);
    await ctx.db.stepCall.updateMany({ data: { dueAt: past } });
    await ctx.db.job.update({ where: { id }, data: { leaseUntil: past } });
    expect(await drive(id)).toBe("done");
    expect((await read(id)).questions).toMatchObject([{ question: "Why?" }]);

    await stopWork(ctx, runWork, { id });
    await expect(answerQuestion(ctx, { id, text: "So" })).rejects.toThrow("no open question. It is stopped");
    await resumeRun(ctx, { id });
    await drive(id);
    await answerQuestion(ctx, { id, text: "Because" });
    await drive(id);
    expect((await read(id)).result).toEqual(["no", "Because"]);
  });

  test("reaches the script while an agent still works, and is never put to an unattended run", async () => {
    const { ctx, start, drive, read } = await setUp({ respond: silence });
    const id = await start(`agent("for ever");
      return [await ask("Soon?", { timeoutMs: 1 }), await ask("Go?")];`);
    const driving = drive(id);
    await expect.poll(async () => (await read(id)).questions[0]?.question).toBe("Go?");
    expect((await answerQuestion(ctx, { id, text: "Go" })).pausedFor).toBeNull();
    await driving;
    expect((await read(id)).result).toEqual([null, "Go"]);

    const unattended = await start(
      `return [await ask("Go?", { default: 1 }), await ask("No?").catch(String)];`,
    );
    const { settingsJson } = await ctx.db.run.findUniqueOrThrow({ where: { id: unattended } });
    const data = { settingsJson: JSON.stringify({ ...JSON.parse(settingsJson), isUnattended: true }) };
    await ctx.db.run.update({ where: { id: unattended }, data });
    await drive(unattended);
    expect((await read(unattended)).result).toEqual([1, expect.stringContaining("has no default")]);
  });
});

test("migrate-files tests each file in its own worktree, mends what fails, and names what it could not", async () => {
  const { play, directory, text } = await setUp({
    files: { "src/a.js": "old", "src/b c.js": "old", "src/d.js": "old", "notes.md": "old" },
    respond({ prompt, turn }) {
      if (prompt.startsWith("Prepare")) return submitAnswer({ recipe: "Write new" });
      if (turn > 1) return submitAnswer({ status: "migrated", note: "Done" });
      const [file] = /src\/[\w ]+\.js/.exec(prompt);
      const isRight = file === "src/a.js" || (file === "src/b c.js" && prompt.includes("saw half"));
      return callTool("write_file", { path: file, content: isRight ? "new" : "half" });
    },
  });
  const check = `grep -q new "$FILE" || { echo saw $(cat "$FILE"); exit 1; }`;
  const args = { change: "Old to new", files: "src/*.js", check, retries: 1 };
  const run = await play("", { workflow: { name: "migrate-files" }, args });
  expect(run.result).toMatchObject({
    files: [
      { file: "src/a.js", status: "migrated", tries: 1 },
      { file: "src/b c.js", status: "migrated", tries: 2 },
      { file: "src/d.js", status: "check-failed", tries: 2, note: "saw half" },
    ],
    needAttention: ["src/d.js"],
  });
  const changed = run.branches.map((branch) => git(directory, "diff", "--name-only", "HEAD", branch).trim());
  expect([changed.sort(), text("src/a.js")]).toEqual([["src/a.js", "src/b c.js", "src/d.js"], "old"]);
});

test("a trial takes a question's default, and passes on a command alone but not on a listing", async () => {
  const { measure } = await setUpMeasuring();
  const outcomeOf = async (body: string) =>
    (await measure({ script: script(body) }, { runs: 1 })).trials[0].outcome;
  expect(await outcomeOf(`if (await ask("Fail?", { default: false })) throw 1; await shell("true");`)).toBe(
    "passed",
  );
  expect(await outcomeOf(`return glob("*");`)).toBe("failed");
});
