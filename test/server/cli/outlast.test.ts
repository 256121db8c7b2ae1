import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { createToken } from "@/server/team/tokens";
import { startMuster } from "@/test/support/cli";
import { createLatch } from "@/test/support/model-server";
import { script, setUpRuns } from "@/test/support/runs";
import { serveTrpc } from "@/test/support/trpc-server";

const files = { "w.js": script('return agent("task");') };
const RUN = ["run", "w.js", "--yes", "--json"];

test("run --server outlasts a server that is down for a while, and names the run when it stays down", async () => {
  const reply = createLatch();
  const { ctx, model, directory, variables } = await setUpRuns({
    files,
    respond: () => reply.opened.then(() => "done"),
  });
  let isDown = false;
  const url = await serveTrpc(ctx, () => isDown);
  const { token } = await createToken(ctx, { role: "member" });
  const start = (MUSTER_OUTAGE_MS: string) =>
    startMuster([...RUN, "--server", url], {
      cwd: directory,
      variables: { ...variables, MUSTER_TOKEN: token, MUSTER_OUTAGE_MS },
    });
  const [patient, hasty] = [start("60000"), start("100")];
  for (const { output } of [patient, hasty]) await expect.poll(() => output.stderr).toContain("started");
  await expect.poll(() => model.active).toBe(2);

  isDown = true;
  const { status, stdout, stderr } = await hasty.exited;
  const [id] = /run_\w+/.exec(stderr);
  expect(status).toBe(3);
  expect(JSON.parse(stdout).error).toEqual({
    id,
    code: "unavailable",
    message: expect.stringContaining(`muster wait ${id}`),
  });

  await expect.poll(() => patient.output.stderr).toContain("Trying again");
  isDown = false;
  reply.open();
  expect(JSON.parse((await patient.exited).stdout)).toMatchObject({ status: "completed", result: "done" });
});

test.skipIf(spawnSync("prlimit", ["--version"]).status !== 0)(
  "a run in the foreground waits while nothing can be written, and then finishes (needs util-linux)",
  async () => {
    const reply = createLatch();
    const { model, directory, variables } = await setUpRuns({
      files,
      worker: false,
      variables: { MUSTER_LEASE_MS: "600" },
      respond: () => reply.opened.then(() => "done"),
    });
    const { child, output, exited } = startMuster(RUN, { cwd: directory, variables });
    const limitFileSize = (bytes: string) =>
      execFileSync("prlimit", [`--pid=${child.pid}`, `--fsize=${bytes}:`]);
    await expect.poll(() => model.active).toBe(1);

    limitFileSize("0");
    reply.open();
    await expect.poll(() => output.stderr).toContain("Trying again");
    limitFileSize("unlimited");
    const { status, stdout } = await exited;

    expect(JSON.parse(stdout)).toMatchObject({ status: "completed", result: "done" });
    expect(status).toBe(0);
  },
);
