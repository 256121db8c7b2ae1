import { expect, test } from "vitest";
import { apiRouter } from "@/server/api/router";
import { createToken } from "@/server/team/tokens";
import { commandLine } from "@/test/support/cli";
import { workflowMd } from "@/test/support/measurements";
import { submitAnswer } from "@/test/support/model-server";
import { scrubbedVariables } from "@/test/support/platform";
import { setUpRuns } from "@/test/support/runs";
import { scratchFolder } from "@/test/support/scratch";
import { evalsJson, skillMd } from "@/test/support/skills";
import { serveTrpc } from "@/test/support/trpc-server";

const SKILL = ".claude/skills/shout";
const files = {
  [`${SKILL}/SKILL.md`]: skillMd("shout"),
  [`${SKILL}/evals/evals.json`]: evalsJson({ prompt: "Greet", assertions: ["It is loud"] }),
  "post/workflow.md": workflowMd("Agent: Post it", { "Success Criteria": '- Output contains "HELLO"' }),
};

test("from a checkout of their own, a teammate measures skills with a judge and searches for models", async () => {
  const { ctx, project, model } = await setUpRuns({
    files,
    respond: ({ prompt, toolNames }) =>
      toolNames.includes("submit_answer")
        ? submitAnswer({ holds: prompt.includes("HELLO"), reason: "By its letters." })
        : { text: "HELLO", usage: { input: 1000, output: 0 } },
  });
  const api = apiRouter.createCaller(ctx);
  await api.models.setPrice({ model: "local/small", input: 1, output: 1 });
  const { token } = await createToken(ctx, { role: "member" });
  const remote = ["--server", await serveTrpc(ctx), "--project", project.slug, "--runs", "1", "--yes"];
  const muster = commandLine(scratchFolder(files), scrubbedVariables({ MUSTER_TOKEN: token }));

  const skill = await muster("measure", SKILL, "--judge-model", "local/fair", ...remote);
  expect(skill.json).toMatchObject({ workflow: "shout", passed: 1, avgScore: 1, judgeModel: "local/fair" });
  expect(model.requests.map((request) => request.model)).toEqual(["test-model", "fair"]);
  expect(model.requests[0].system).toContain("Instructions of shout.");

  const library = await muster("measure", "--all", ...remote);
  expect(library).toMatchObject({
    status: 0,
    json: [
      { workflow: "shout", passed: 1 },
      { workflow: "post", passed: 1 },
    ],
  });

  const flags = ["--metric", "cost", "--models", "local/small", "--target-rate", "0.1"];
  expect(await muster("optimize", "post", ...flags, ...remote)).toMatchObject({
    status: 0,
    json: { outcome: "target-confirmed", phaseModels: { Task: "local/small" }, stale: null },
  });
});
