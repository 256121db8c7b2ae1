import { describe, expect, it, onTestFinished, vi } from "vitest";
import { loadProcedures } from "@/server/api/router";
import { procedure, router } from "@/server/api/trpc";
import { MusterError } from "@/server/core/errors";
import { testContext } from "@/test/support/platform";
import { scratchFolder } from "@/test/support/scratch";
import { bearer, testApi } from "@/test/support/team";

describe("the API", () => {
  it("answers 401 on every procedure without valid credentials", async () => {
    const { call } = await testApi();
    const paths = Object.keys(await loadProcedures());
    expect(paths).toContain("projects.list");
    for (const credentials of [{}, bearer("muster_unknown"), { cookie: "muster.session_token=made.up" }]) {
      for (const path of paths) expect((await call(credentials, path)).status, path).toBe(401);
    }
  });

  it("refuses bad input with its status and a readable message", async () => {
    const { call, createOwner } = await testApi();
    const owner = await createOwner();

    expect(await call(owner, "team.invite", { role: "viewer", email: "nobody" })).toMatchObject({
      status: 400,
      error: { message: "email: Give an email address." },
    });
    expect(await call(owner, "models.setDefault", { model: "qwen" })).toMatchObject({
      status: 400,
      error: { message: expect.stringContaining("provider/model"), data: { musterCode: "invalid-input" } },
    });
    expect((await call(owner, "projects.remove", { id: "missing" })).status).toBe(404);
  });

  it("keeps the cause and the stack of an unexpected error to itself", async () => {
    const { ctx, call, createOwner } = await testApi({ MUSTER_LOG_LEVEL: "silent" });
    const owner = await createOwner();
    await ctx.db.$executeRaw`DROP TABLE "AuditEntry"`;

    const { status, error } = await call(owner, "team.audit");

    expect(status).toBe(500);
    expect(JSON.stringify(error)).not.toMatch(/AuditEntry|stack|prisma/i);
  });

  it("changes only the project settings that it is given", async () => {
    const { call, createOwner } = await testApi();
    const owner = await createOwner();
    const { id } = (await call(owner, "projects.add", { location: scratchFolder() })).data;
    await call(owner, "projects.update", { id, settings: { access: "read" } });

    const { data } = await call(owner, "projects.update", { id, settings: { maxCostUsd: 3 } });

    expect(data.settings).toMatchObject({ access: "read", maxCostUsd: 3 });
    expect((await call(owner, "projects.update", { id, settings: { maxCostUsd: -1 } })).status).toBe(400);
  });

  it("ends a stream whose credentials have lapsed", async () => {
    const ctx = await testContext();
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const streaming = router({
      ticks: procedure.subscription(async function* () {
        yield "first";
        vi.advanceTimersByTime(6000);
        yield "second";
      }),
    });
    const checkCredentials = () => Promise.reject(new MusterError("unauthenticated", "Sign in."));

    const ticks = (await streaming.createCaller({ ...ctx, checkCredentials }).ticks())[
      Symbol.asyncIterator
    ]();

    expect((await ticks.next()).value).toBe("first");
    await expect(ticks.next()).rejects.toMatchObject({ code: "UNAUTHORIZED" });
  });
});
