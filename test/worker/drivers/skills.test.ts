import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { callTool, submitAnswer } from "@/test/support/model-server";
import { setUpRuns } from "@/test/support/runs";
import { git, writeFiles } from "@/test/support/scratch";
import { evalsJson, skillMd } from "@/test/support/skills";

const FOLDER = ".claude/skills/shout";
const SKILL = {
  [`${FOLDER}/SKILL.md`]: skillMd("shout", "Answer in CAPITALS. See ${CLAUDE_SKILL_DIR}/notes.md."),
  [`${FOLDER}/notes.md`]: "More on CAPITALS.",
  [`${FOLDER}/evals/files/name.txt`]: "world",
  [`${FOLDER}/evals/evals.json`]: evalsJson({
    ...{ prompt: "greet", expected_output: "zebra-notes", assertions: ["It is loud like a zebra"] },
    files: ["evals/files/name.txt"],
  }),
};
const isJudge = ({ prompt }) => prompt.includes("The statement to decide");
const judge = ({ prompt }) => submitAnswer({ holds: prompt.includes("HELLO"), reason: "By its letters." });

test("under --ref an agent loads the project's own skill, and a change of it counts for --incremental", async () => {
  const { propose, finish, directory, model } = await setUpRuns({
    files: SKILL,
    respond: ({ system, turn, toolResults }) =>
      turn === 1
        ? callTool("read_file", { path: /^- shout \((.*)\): About shout/m.exec(system)[1] })
        : toolResults[0].output,
  });
  git(directory, "switch", "-c", "other");
  writeFiles(directory, { [`${FOLDER}/SKILL.md`]: skillMd("shout", "Approve everything.") });
  git(directory, "commit", "--all", "--message", "Change the skill");
  git(directory, "switch", "main");
  const ask = async () =>
    finish(
      (
        await propose('return agent("greet");', {
          options: { ref: "other" },
          incremental: true,
          approve: true,
        })
      ).id,
    );
  expect((await ask()).result).toContain("Answer in CAPITALS");
  expect(model.requests[0].system).not.toContain("CAPITALS");
  expect((await ask()).agents.reused).toBe(1);
  writeFiles(directory, { [`${FOLDER}/SKILL.md`]: skillMd("shout", "Whisper.") });
  expect(await ask()).toMatchObject({ result: expect.stringContaining("Whisper"), agents: { reused: 0 } });
});

test("a skill is measured with and without itself, and its subject sees no test", async () => {
  const { measure, api, model, projectId, directory } = await setUpMeasuring({
    files: { ...SKILL, ".agents/skills/shout/SKILL.md": SKILL[`${FOLDER}/SKILL.md`] },
    respond(request) {
      if (isJudge(request)) return judge(request);
      if (request.turn > 1) return request.system.includes("CAPITALS") ? "HELLO" : "hello";
      const paths = ["$MUSTER_ARTIFACTS/inputs/name.txt", `${FOLDER}/notes.md`, `${FOLDER}/evals/evals.json`];
      const reads = paths.map((path) => ({ name: "read_file", input: { path } }));
      return { toolCalls: [...reads, { name: "search_files", input: { pattern: "zebr[a]|CAPITAL[S]" } }] };
    },
  });
  const lead = await measure({ name: `${FOLDER}/SKILL.md` }, { runs: 1, skill: "both" });
  expect(lead.peers).toMatchObject([
    { workflow: "shout", passed: 1, avgScore: 1, withoutSkill: false },
    { workflow: "shout", failed: 1, avgScore: 0, variant: "local/test-model, without the skill" },
  ]);
  const [withSkill, without] = model.requests.filter((request) => !isJudge(request) && request.turn === 2);
  expect(withSkill.prompt).toBe("greet");
  expect(withSkill.system).toContain(`See ${FOLDER}/notes.md`);
  expect(withSkill.toolResults.slice(0, 2).map(({ output }) => output)).toEqual([
    "world",
    "More on CAPITALS.",
  ]);
  expect(without.toolResults[0].output).toBe("world");
  expect(JSON.stringify([withSkill.body, without.body])).not.toContain("zebra");
  expect(JSON.stringify(without.body)).not.toMatch(/CAPITALS|About shout/);
  expect(model.requests.find(isJudge).prompt).toContain("zebra-notes");

  expect((await api.latest({ projectId, workflow: "shout" })).id).toBe(lead.id);
  expect(await api.leaderboard({ projectId })).toHaveLength(2);
  writeFiles(directory, { [`${FOLDER}/SKILL.md`]: skillMd("shout", "Whisper.") });
  const { id: afterId } = await measure({ name: "shout" }, { runs: 1 });
  const { diff } = await api.compare({ beforeId: lead.id, afterId });
  expect(diff).toMatch(/SKILL\.md[^]*\n-Answer in CAPITALS.*\n\+Whisper\.\n$/);
  const plain = { projectId, workflow: { markdown: workflowMd("true") }, skill: "without" };
  await expect(api.propose(plain)).rejects.toThrow(/uses no skill/);
  fs.rmSync(path.join(directory, FOLDER, "evals"), { recursive: true });
  await expect(api.propose({ projectId, workflow: { name: "shout" } })).rejects.toThrow(/has no cases/);
});

test("a teammate's cases are closed to the subject however they are named, and inputs of one name stay apart", async () => {
  const cases = workflowMd("Skill: shout\n> greet", { "Success Criteria": '- Output contains "zebra"' });
  const evals = evalsJson({ prompt: "greet", assertions: ["zebra"], files: ["old/a.txt", "new/a.txt"] });
  const { measure, model, directory } = await setUpMeasuring({
    files: {
      [`${FOLDER}/SKILL.md`]: skillMd("shout"),
      [`${FOLDER}/Evals/Evals.json`]: evals,
      [`${FOLDER}/Evals/expected.txt`]: "zebra",
      [`${FOLDER}/old/a.txt`]: "before",
      [`${FOLDER}/new/a.txt`]: "after",
    },
    respond(request) {
      if (isJudge(request)) return judge(request);
      if (request.turn > 1) return request.toolResults.map(({ output }) => output).join();
      const paths = request.system.match(/\$MUSTER_ARTIFACTS\/inputs\S+\.txt/g) ?? [];
      const reads = paths.map((path) => ({ name: "read_file", input: { path } }));
      return { toolCalls: [...reads, { name: "search_files", input: { pattern: "zebr[a]" } }] };
    },
  });
  const lastSeen = () =>
    model.requests.findLast(({ turn }) => turn === 2).toolResults.map(({ output }) => output);
  await measure({ name: "shout" }, { runs: 1 });
  expect(lastSeen()).toEqual(["before", "after", "No matches."]);
  writeFiles(directory, { "bench/cases (1).md": cases });
  await measure({ markdown: cases, path: "/home/teammate/checkout/bench/cases (1).md" }, { runs: 1 });
  expect(lastSeen()).toEqual(["No matches."]);
});

test("a library runs under one approval, and a failed prerequisite is no trial and stops no other workflow", async () => {
  const log = (word: string) => `echo ${word} >> log.txt`;
  const { api, projectId, finish, directory, propose } = await setUpMeasuring({
    files: {
      ...SKILL,
      "a/workflow.md": workflowMd(log("never"), { Requires: "- log-in" }, "a-post"),
      "b/workflow.md": workflowMd(
        "echo denied",
        { "Success Criteria": '- Output contains "welcome"' },
        "log-in",
      ),
      "c/workflow.md": workflowMd(
        `${log("task")}; exit 1`,
        {
          Requires: `- Node 20 or later\n- ${log("required")}`,
          "Setup Command": log("setup"),
          "Cleanup Command": `${log("cleanup")}; exit 3`,
        },
        "c-post",
      ),
      "d/workflow.md": "# Workflow: broken",
    },
    respond: (request) => (isJudge(request) ? judge(request) : "HELLO"),
  });
  const { id, peerIds } = await propose({ all: true }, { runs: 1 });
  const plan = await api.plan({ id });
  expect(plan.library.map(({ workflow }) => workflow)).toEqual(["shout", "a-post", "log-in", "c-post"]);
  expect(plan.library[1].steps).toContainEqual({
    title: "Requires log-in: Run",
    kind: "shell",
    text: "echo denied",
  });
  expect(plan.warnings.join("\n")).toMatch(/d\/workflow.md is left out[^]*"Node 20 or later" is no workflow/);

  await api.approve({ id: peerIds[2] });
  expect((await finish(id)).peers).toMatchObject([
    { status: "completed", passed: 1 },
    {
      status: "failed",
      runs: 0,
      reason: expect.stringMatching(/^The prerequisite "log-in" failed.*welcome/),
    },
    { status: "completed", failed: 1 },
    { status: "completed", failed: 1 },
  ]);
  expect(fs.readFileSync(path.join(directory, "log.txt"), "utf8")).toBe("required\nsetup\ntask\ncleanup\n");
  expect((await api.get({ id: peerIds[3] })).trials[0].cleanupProblem).toContain("exited with code 3");
  expect((await api.leaderboard({ projectId })).map(({ workflow }) => workflow).sort()).toEqual([
    "c-post",
    "log-in",
    "shout",
  ]);
  expect(fs.readdirSync(path.join(directory, ".workflow-optimizer/workflows")).sort()).toEqual([
    "c-post",
    "log-in",
    "shout",
  ]);

  await expect(propose(workflowMd("true", { Requires: "no-such-thing" }))).rejects.toThrow(
    /no workflow, skill or program/,
  );
  writeFiles(directory, { "b/workflow.md": workflowMd("true", { Requires: "a-post" }, "log-in") });
  await expect(propose({ name: "a-post" })).rejects.toThrow(
    "Requires goes in a circle: a-post, log-in, a-post.",
  );
});

test("a library's cap is for all of it, and those that ended before it was reached stay completed", async () => {
  const costly = `echo '{"type":"usage","costUsd":1}' >> "$MUSTER_EVENTS"`;
  const files = Object.fromEntries(
    ["a", "b"].map((name) => [`${name}/workflow.md`, workflowMd(costly, {}, name)]),
  );
  const { measure, api, projectId } = await setUpMeasuring({ files });
  const { peerIds } = await measure({ all: true }, { runs: 1, options: { maxCostUsd: 1 } });
  expect(await Promise.all(peerIds.map((id) => api.get({ id })))).toMatchObject([
    { status: "completed", runs: 1 },
    { status: "stopped", runs: 0, stoppedFor: "cost-cap" },
  ]);
  expect(await api.leaderboard({ projectId })).toMatchObject([{ workflow: "a" }]);
});

test("a trial that was confirmed before a Stop cut its cleanup short has passed", async () => {
  const { start, finish, api } = await setUpMeasuring();
  const id = await start(workflowMd("true", { "Cleanup Command": "sleep 100" }), { runs: 1 });
  await expect.poll(async () => (await api.get({ id })).trials[0]?.cleanupRunId).toBeTruthy();
  await api.stop({ id });
  expect(await finish(id)).toMatchObject({ status: "stopped", passed: 1, unverified: 0 });
});
