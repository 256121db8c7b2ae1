import { describe, expect, test } from "vitest";
import { OUTSIDE_RUNTIMES, PROGRAMS } from "@/server/core/agents/runtimes";
import { decidePermission } from "@/server/kinds/decide-permission";
import { runWork } from "@/server/runs/run-work";
import { changeSession } from "@/server/sessions/manage-session";
import { approveWork } from "@/server/work/decide";
import { startCollector } from "@/test/support/collector";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { isFixer, setUpOptimizing } from "@/test/support/optimizations";
import { callTool, startModelServer, submitAnswer } from "@/test/support/model-server";
import { script, setUpRuns } from "@/test/support/runs";
import { git } from "@/test/support/scratch";
import { isChat, isReport, setUpSessions } from "@/test/support/sessions";
import {
  cacheFolder,
  connectToMuster,
  CODEX_OFFLINE,
  DIALECTS,
  KEY,
  openCodeConfig,
  programVariables,
  setUpRuntime,
} from "./dialects";

describe.each(OUTSIDE_RUNTIMES)("%s", (runtime) => {
  const { read, write, ours, ownTool } = DIALECTS[runtime];
  const cameFromProgram = ({ toolNames }) => toolNames.includes(ownTool);

  test("works with the person's own provider when Muster has none, and says how to sign in again", async () => {
    let isSignedIn = false;
    const refusal = { status: 401, body: { error: { type: "authentication_error", message: "Expired" } } };
    const model = await startModelServer(() => (isSignedIn ? "Finished." : refusal));
    const claude = { ANTHROPIC_BASE_URL: model.url.replace(/\/v1$/, ""), ANTHROPIC_AUTH_TOKEN: KEY };
    const codex = `model_provider = "own"\nmodel_providers.own = { name = "own", base_url = "${model.url}" }`;
    const home = programVariables({
      ".claude/settings.json": JSON.stringify({ env: claude }),
      ".codex/config.toml": CODEX_OFFLINE + codex,
      ".config/opencode/opencode.json": JSON.stringify(openCodeConfig({ model })),
    });
    const bench = await setUpRuns({ variables: { ...home, MUSTER_MODEL: "", MUSTER_LOCAL_URL: "" } });
    const paused = await bench.run(`return agent("Do the task");`, { runtime });
    expect(paused).toMatchObject({
      pausedFor: "auth",
      reason: expect.stringContaining(PROGRAMS[runtime].signIn),
    });

    isSignedIn = true;
    expect(await bench.resume(paused.id)).toMatchObject({ result: "Finished.", usage: { inputTokens: 10 } });
    expect((await bench.calls(paused.id))[0].model).toContain(model.requests.at(-1).model);
  });

  test("holds a session that the built-in agent began, proposes a workflow there, and answers its report", async () => {
    const respond = (request) => {
      if (!isChat(request)) return "saffron";
      if (request.messages.at(-1).role === "tool") return "The plan is ready.";
      if (isReport(request)) return `It found ${/saffron/.exec(request.lastUserText)}.`;
      if (request.lastUserText === "Remember cumin") return "Noted.";
      return ours("workflow_propose", { script: script(`return agent("Find a spice");`) }, request);
    };
    const bench = await setUpRuntime(runtime, respond, { setUp: setUpSessions });
    const id = await bench.open("Remember cumin");
    await bench.settle(id);
    await changeSession(bench.ctx, { id, runtime });
    await bench.send(id, "Run a workflow");
    await bench.settle(id);
    const [{ subjectId }] = await bench.entries(id, "card");
    await approveWork(bench.ctx, runWork, { id: subjectId });
    await bench.finish(subjectId);

    expect(await bench.transcript(id)).toEqual([
      ...["prompt: Remember cumin", "assistant: Noted.", "prompt: Run a workflow"],
      ...["call: workflow_propose", "card", "result: workflow_propose", "assistant: The plan is ready."],
      ...["report", "assistant: It found saffron."],
    ]);
    expect(bench.model.requests.map(cameFromProgram)).toEqual([false, true, true, true, true]);
    // The last turn went on with the program's own conversation, which began with a retelling.
    expect(bench.model.requests.at(-1)).toMatchObject({ turn: 3, prompt: expect.stringContaining("cumin") });
  });

  test("runs the trials and the fixer of an optimization", async () => {
    const respond = (request) => {
      const { turn, toolResults } = request;
      if (!isFixer(request)) return turn === 1 ? read("state.txt") : toolResults[0].output;
      return [read("state.txt"), write("state.txt", "posted"), "Root cause: A typo.\nFix: Spelled it."][
        turn - 1
      ];
    };
    const criteria = { "Success Criteria": '- Output contains "posted"' };
    const files = {
      "post/workflow.md": workflowMd("Agent prompt template:\n\n> Say the state", criteria),
      "state.txt": "pasted",
    };
    const bench = await setUpRuntime(runtime, respond, { setUp: setUpOptimizing, files });
    const done = await bench.optimize({ runs: 1, quick: true, maxIterations: 1, options: { runtime } });

    expect(done).toMatchObject({ outcome: "target-observed", rounds: [{ kept: true }] });
    expect(git(bench.directory, "show", `${done.branch}:state.txt`)).toBe("posted");
    expect(bench.model.requests.filter(isFixer)).toHaveLength(3);
    expect(bench.model.requests.every(cameFromProgram)).toBe(true);
  });

  test("has the project's instructions and skills, but gets no workflow tool from the person's own configuration", async () => {
    const skill = "---\nname: add-fenugreek\ndescription: Seasons a dish\n---\nAdd it.\n";
    const files = {
      "AGENTS.md": "Always add cumin.",
      "CLAUDE.md": "Always add cumin.",
      ".agents/skills/add-fenugreek/SKILL.md": skill,
      ".claude/skills/add-fenugreek/SKILL.md": skill,
    };
    const bench = await setUpRuntime(runtime, () => "Done.", { files });
    connectToMuster(runtime, bench);
    expect(await bench.run(`return agent("Do the task");`)).toMatchObject({ status: "completed" });

    const [{ body, tools }] = bench.model.requests;
    expect(JSON.stringify(body)).toContain("Always add cumin.");
    expect(JSON.stringify(body)).toContain("add-fenugreek");
    expect(tools.length).toBeGreaterThan(2);
    expect(JSON.stringify(body)).not.toContain("workflow_propose");
  });
});

// Codex reads files through its shell, from which nothing is hidden.
test.each([
  ["claude", [callTool("Grep", { pattern: "S.CRET|open", output_mode: "content" })]],
  ["opencode", []],
])("%s cannot read the files that grade it, and the built-in agent judges it", async (runtime, searches) => {
  const files = {
    "post/workflow.md": workflowMd("Agent prompt template:\n> Look", {
      "Success Criteria": "- Judge: SECRET",
    }),
    "skill/evals/evals.json": '"SECRET"',
    ".workflow-optimizer/workflows/post/baseline.txt": "SECRET",
    "notes.md": "An open file",
  };
  const looks = [...Object.keys(files).map((file) => DIALECTS[runtime].read(file)), ...searches];
  const respond = ({ model, turn }) =>
    model === "fair" ? submitAnswer({ holds: true, reason: "" }) : (looks[turn - 1] ?? "Done.");
  const bench = await setUpRuntime(runtime, respond, { setUp: setUpMeasuring, files });
  const proposal = { runs: 1, judgeModel: "local/fair", options: { runtime, access: "edit" } };
  expect(await bench.measure({ name: "post" }, proposal)).toMatchObject({ passed: 1 });

  const { toolResults } = bench.model.requests.at(-2);
  expect(toolResults.map(({ output }) => output.includes("An open file"))).toEqual(
    looks.map((_, at) => at >= 3),
  );
  expect(JSON.stringify(toolResults)).not.toContain("SECRET");
});

test.each(["claude", "opencode"])(
  "%s reads no credential store, with its tools or a command",
  async (runtime) => {
    const HOME = cacheFolder({
      ".ssh/id_ed25519": "SECRET",
      ".pypirc": "SECRET",
      "notes.md": "An open file",
    });
    const { read, shell } = DIALECTS[runtime];
    const looks = [read(`${HOME}/.ssh/id_ed25519`), read(`${HOME}/.pypirc`), shell("sh look.sh")];
    const bench = await setUpRuntime(runtime, ({ turn }) => looks[turn - 1] ?? "Done.", {
      variables: { HOME },
      files: { "look.sh": "cat ~/.ssh/* ~/.pypirc ~/notes.md" },
    });
    const id = await bench.start(`return agent("Look")`);
    // Even a person's leave to look in the home folder opens no store.
    await expect
      .poll(async () => {
        for (const request of await bench.ctx.db.permissionRequest.findMany({ where: { status: "pending" } }))
          await decidePermission(bench.ctx, { id: request.id, isAllowed: true });
        return (await bench.read(id)).result;
      })
      .toBe("Done.");

    const { toolResults } = bench.model.requests.at(-1);
    expect(toolResults.at(-1).output).toContain("An open file");
    expect(JSON.stringify(toolResults)).not.toContain("SECRET");
  },
);

test.each(OUTSIDE_RUNTIMES)(
  "%s has spans for its model calls and tools, and sends no text",
  async (runtime) => {
    const { paths, received, variables, requests } = await startCollector();
    const respond = ({ turn }) => (turn === 1 ? DIALECTS[runtime].shell("echo PRIVATE") : "PRIVATE answer");
    const bench = await setUpRuntime(runtime, respond, { variables });
    await bench.run(`return agent("PRIVATE prompt", { label: "one" })`);
    await expect.poll(() => paths().join()).toMatch(/^invoke_workflow/);

    const leaves = paths().flatMap((path) => /invoke_agent one > (\w+)/.exec(path)?.[1] ?? []);
    expect(leaves).toEqual(["chat", "chat", "execute_tool"]);
    expect(paths()).toHaveLength(6);
    expect(new Set(requests)).toEqual(new Set(["/v1/traces"]));
    expect(JSON.stringify(received)).not.toContain("PRIVATE");
  },
);
