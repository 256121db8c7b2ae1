import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { handleArtifact, handleSharedArtifact } from "@/server/api/handle-artifact";
import { apiRouter } from "@/server/api/router";
import { artifactHref } from "@/server/core/measurements/artifact-view";
import { eraseExpiredArtifacts } from "@/server/measurements/artifacts";
import { createToken } from "@/server/team/tokens";
import { PNG } from "@/test/support/images";
import { setUpMeasuring, workflowMd } from "@/test/support/measurements";
import { callTool, submitAnswer } from "@/test/support/model-server";
import { script } from "@/test/support/runs";
import { describeOnPostgres } from "@/test/support/postgres";
import { callWorkflowTool } from "@/server/workflow-tools/workflow-tools";

const SECRET = "sk-9f8e7d6c5b4a39281706";
const LEAVE = `cd "$MUSTER_ARTIFACTS"
echo ${PNG.toString("base64")} | base64 -d > shot.html
mkdir logs; echo "<script>alert(1)</script> $SITE_TOKEN password=hunter2hunter2" > "logs/a page.svg"
printf 'PK\\0\\1' > trace.zip
head -c 11000000 /dev/zero > video.webm
ln -s "$OLDPWD/README.md" link.txt`;

test("a trial keeps what its command and its verifier leave, and serves it so that no script can run", async () => {
  const { ctx, measure } = await setUpMeasuring({
    files: { "leave.sh": LEAVE, "README.md": "private" },
    variables: { SITE_TOKEN: SECRET },
  });
  const verify = 'test -f "$MUSTER_ARTIFACTS/video.webm" && echo checked > "$MUSTER_ARTIFACTS/verified.txt"';
  const { id, trials } = await measure(workflowMd("sh leave.sh", { "Verify Command": verify }), { runs: 1 });
  expect(trials[0]).toMatchObject({
    outcome: "passed",
    artifacts: ["logs/a page.svg", "shot.html", "trace.zip", "verified.txt"],
    artifactsNote: expect.stringMatching(/^Not kept: video.webm \(10.5 MiB\)\. The limits are 10 MiB a file/),
  });
  expect(fs.readdirSync(path.join(ctx.env.home, "artifacts"))).toEqual([]);

  const { token } = await createToken(ctx, { role: "viewer", name: "test" });
  const get = (name: string, headers = { authorization: `Bearer ${token}` }) =>
    handleArtifact(ctx, new Request(`http://localhost${artifactHref(id, 1, name)}`, { headers }));
  const [image, page, trace] = await Promise.all(
    ["shot.html", "logs/a page.svg", "trace.zip"].map((n) => get(n)),
  );
  expect([image, page, trace].map(({ headers }) => headers.get("content-type"))).toEqual([
    "image/png",
    "text/plain; charset=utf-8",
    "application/octet-stream",
  ]);
  expect(page.headers.get("content-security-policy")).toMatch(/^sandbox; default-src 'none'/);
  expect(trace.headers.get("content-disposition")).toMatch(/^attachment/);
  expect(Buffer.from(await image.arrayBuffer())).toEqual(PNG);
  expect(await page.text()).toContain("[masked SITE_TOKEN]");
  expect((await get("link.txt")).status).toBe(404);
  expect((await get("shot.html", {})).status).toBe(401);

  const { shares } = apiRouter.createCaller(ctx);
  const [plain, detailed] = [
    await shares.create({ subjectId: id }),
    await shares.create({ subjectId: id, details: true }),
  ];
  const visit = ({ url }, name: string) =>
    handleSharedArtifact(ctx, new Request(`${url}/artifact?trial=1&name=${encodeURIComponent(name)}`));
  expect((await visit(plain, "shot.html")).status).toBe(404);
  expect((await visit(detailed, "shot.html")).status).toBe(200);
  expect((await visit(detailed, "trace.zip")).status).toBe(404);
  expect(await (await visit(detailed, "logs/a page.svg")).text()).not.toContain("hunter2");
  await shares.revoke({ id: detailed.id });
  expect((await visit(detailed, "shot.html")).status).toBe(404);

  await eraseExpiredArtifacts(ctx);
  expect((await get("shot.html")).status).toBe(200);
  await ctx.db.artifact.updateMany({ data: { createdAt: new Date(Date.now() - 31 * 86_400_000) } });
  await eraseExpiredArtifacts(ctx);
  expect((await get("shot.html")).status).toBe(404);
  expect((await apiRouter.createCaller(ctx).measurements.get({ id })).trials[0]).toMatchObject({
    artifacts: [],
    artifactsNote: "Its artifacts were erased after 30 days.",
  });
});

test("an agent's tools reach the folder, and its judge can look at an image there", async () => {
  const { measure, model } = await setUpMeasuring({
    respond({ prompt, turn }) {
      if (prompt.includes("The statement to decide"))
        return turn === 1
          ? callTool("read_file", { path: "$MUSTER_ARTIFACTS/shot.png" })
          : submitAnswer({ holds: true, reason: "Seen." });
      const steps = [
        callTool("shell", {
          command: `echo ${PNG.toString("base64")} | base64 -d > $MUSTER_ARTIFACTS/shot.png`,
        }),
        callTool("write_file", { path: "$MUSTER_ARTIFACTS/notes/a.txt", content: "a fine note" }),
        callTool("list_files", { path: "$MUSTER_ARTIFACTS" }),
        callTool("read_file", { path: "$MUSTER_ARTIFACTS/../../muster.db" }),
      ];
      return steps[turn - 1] ?? "Done.";
    },
  });
  const workflow = workflowMd("Agent prompt: take a shot", { "Success Criteria": "- Judge: It shows a dot" });
  const { trials } = await measure(workflow, { runs: 1 });
  expect(trials[0]).toMatchObject({ outcome: "passed", artifacts: ["notes/a.txt", "shot.png"] });
  const [, , listing, escape] = model.requests[4].toolResults.map(({ output }) => output);
  expect(listing).toBe("$MUSTER_ARTIFACTS/shot.png\n$MUSTER_ARTIFACTS/notes/a.txt");
  expect(escape).toContain("leads outside the project");
  const judge = model.requests.at(-1);
  expect(judge.prompt).toContain("a fine note");
  expect(JSON.stringify(judge.body)).toContain(`data:image/png;base64,${PNG.toString("base64")}`);
});

test("a script's shell() has the folder too", async () => {
  const { measure } = await setUpMeasuring();
  const body = script('return shell("echo kept > $MUSTER_ARTIFACTS/step.log");');
  expect((await measure({ script: body }, { runs: 1 })).trials[0].artifacts).toEqual(["step.log"]);
});

describeOnPostgres("artifacts", (databaseVariables) => {
  test("are stored whole, and shown to an agent that asks why a trial failed", async () => {
    const { ctx, measure, projectId } = await setUpMeasuring({ variables: await databaseVariables() });
    const data = PNG.toString("base64");
    const { id } = await measure(workflowMd(`echo ${data} | base64 -d > "$MUSTER_ARTIFACTS/a.png"; exit 1`), {
      runs: 1,
    });
    const ask = (input: object) =>
      callWorkflowTool(ctx, { projectId, signal: new AbortController().signal }, "workflow_failures", {
        id,
        ...input,
      });
    expect((await ask({})).text).toContain("a.png");
    expect((await ask({ artifact: { trial: 1, name: "a.png" } })).images).toEqual([
      { mediaType: "image/png", data },
    ]);
  });
});
