import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { OUTSIDE_RUNTIMES } from "@/server/core/agents/runtimes";
import { decidePermission } from "@/server/kinds/decide-permission";
import { listPermissionRequests } from "@/server/permissions/permission-requests";
import { runWork } from "@/server/runs/run-work";
import { approveWork } from "@/server/work/decide";
import { stopWork } from "@/server/work/stop";
import { commandLine } from "@/test/support/cli";
import { createLatch } from "@/test/support/model-server";
import { cacheFolder, DIALECTS, setUpRuntime } from "./dialects";

describe.each(OUTSIDE_RUNTIMES)("%s", (runtime) => {
  /** Agents that all try at once to write a file, named as their prompt, outside the project. */
  async function setUp(names: string[], permissionMs: number) {
    const outside = cacheFolder();
    const everyone = createLatch();
    const bench = await setUpRuntime(
      runtime,
      async ({ prompt, turn }) => {
        if (turn > 1) return "Finished.";
        if (bench.model.requests.length === names.length) everyone.open();
        await everyone.opened;
        return DIALECTS[runtime].writeOutside(path.join(outside, prompt), "text");
      },
      { variables: { MUSTER_PERMISSION_MS: String(permissionMs) } },
    );
    return {
      ...bench,
      body: `return parallel(${JSON.stringify(names)}.map((name) => () => agent(name, { label: name })));`,
      requests: () => listPermissionRequests(bench.ctx),
      written: () => fs.readdirSync(outside),
      said: async () => JSON.stringify(await bench.ctx.db.agentMessage.findMany()),
    };
  }

  test("lists two requests at once, does the one that is allowed, and denies the other at its deadline", async () => {
    const bench = await setUp(["allowed", "ignored"], 12_000);
    // Shorter than the wait, for which the idle timeout must stand still.
    const id = await bench.start(bench.body, { idleTimeoutMs: 10_000 });
    await expect.poll(bench.requests).toHaveLength(2);
    const request = (await bench.requests()).find(({ agent }) => agent === "allowed");
    expect(request).toMatchObject({
      subject: { kind: "run", id },
      detail: expect.stringContaining("/allowed"),
    });
    await decidePermission(bench.ctx, { id: request.id, isAllowed: true });

    expect(await bench.finish(id)).toMatchObject({ status: "completed", result: ["Finished.", "Finished."] });
    expect(bench.written()).toEqual(["allowed"]);
    expect(await bench.requests()).toEqual([]);
    expect(await bench.said()).toContain("Denied, because nobody answered within");
  });

  test("tells an agent that is denied from the command line, and it goes on", async () => {
    const bench = await setUp(["denied"], 3_600_000);
    const muster = commandLine(bench.directory, bench.variables);
    const id = await bench.start(bench.body);
    await expect.poll(bench.requests).toHaveLength(1);
    const [request] = (await muster("permission", "list")).json;
    expect(await muster("permission", "deny", request.id)).toMatchObject({ status: 0 });

    expect(await bench.finish(id)).toMatchObject({ status: "completed", result: ["Finished."] });
    expect(bench.written()).toEqual([]);
    expect(await bench.said()).toContain("Denied by");
  });

  test("denies at once in work that nobody attends", async () => {
    const bench = await setUp(["scheduled"], 3_600_000);
    const { id } = await bench.propose(bench.body, { options: { runtime } });
    const { settingsJson } = await bench.ctx.db.run.findUnique({ where: { id } });
    const data = { settingsJson: JSON.stringify({ ...JSON.parse(settingsJson), isUnattended: true }) };
    await bench.ctx.db.run.update({ where: { id }, data });
    await approveWork(bench.ctx, runWork, { id });

    expect(await bench.finish(id)).toMatchObject({ status: "completed" });
    expect(bench.written()).toEqual([]);
    expect(await bench.said()).toContain("Denied, because nobody attends this work");
  });

  test("withdraws a request on Stop", async () => {
    const bench = await setUp(["stopped"], 3_600_000);
    const id = await bench.start(bench.body);
    await expect.poll(bench.requests).toHaveLength(1);
    await stopWork(bench.ctx, runWork, { id });

    expect(await bench.finish(id)).toMatchObject({ status: "stopped" });
    expect(await bench.ctx.db.permissionRequest.count()).toBe(0);
    expect(bench.written()).toEqual([]);
  });
});
