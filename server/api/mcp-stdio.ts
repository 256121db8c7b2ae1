import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { outsideSessionId } from "@/server/core/sessions/outside-session";
import { findOrphanedJobs } from "@/server/jobs/find-jobs";
import { findAwaitedOrphans } from "@/server/kinds/awaited-orphans";
import type { Context } from "@/server/platform/platform";
import type { OpenCodeCourier } from "@/server/runtimes/opencode-courier";
import { idInput } from "@/server/workflow-tools/define-tool";
import { waitTool } from "@/server/workflow-tools/tools/follow";
import { findWork } from "@/server/workflow-tools/work";
import { callWorkflowTool, type ToolOutcome } from "@/server/workflow-tools/workflow-tools";
import { createMcpServer } from "./mcp-server";

const ORPHAN_POLL_MS = 500;

export interface StdioHost {
  /** Asked at the first call, so that merely starting a client registers no project. */
  projectId(): Promise<string>;
  /** Does a job's work in this process until none is left, or until `leaving` aborts. */
  drive(id: string): Promise<void>;
  leaving: AbortController;
  courier: OpenCodeCourier;
}

/** Serves one client until it leaves. Work that it waits for is done here, and goes on between its waits. */
export async function serveStdio(ctx: Context, host: StdioHost): Promise<void> {
  const { leaving, courier } = host;
  const left = once(leaving.signal, "abort");
  const handedBack = new AbortController();
  const drives = new Map<string, Promise<void>>();
  const calls = new Set<Promise<unknown>>();
  const logFault = (error: unknown): void =>
    ctx.log.error({ err: error }, "Awaited work could not be driven");

  function startDrive(id: string): void {
    if (drives.has(id) || leaving.signal.aborted) return;
    const drive = host
      .drive(id)
      .catch(logFault)
      .finally(() => drives.delete(id));
    drives.set(id, drive);
  }

  /** A running worker gets the first turn, because a client may have started this process without the model keys. */
  async function driveUntil(answered: AbortSignal, findOrphans: () => Promise<string[]>): Promise<void> {
    let earlier: string[] = [];
    while (!answered.aborted) {
      const orphans = await findOrphans().catch((error: unknown) => (logFault(error), []));
      for (const id of orphans) if (earlier.includes(id)) startDrive(id);
      earlier = orphans;
      await sleep(ORPHAN_POLL_MS, undefined, { signal: answered }).catch(() => undefined);
    }
  }

  async function answer(
    name: string,
    input: Record<string, unknown>,
    canceled: AbortSignal,
    meta: Record<string, unknown> | undefined,
  ): Promise<ToolOutcome> {
    const ref = await courier.findCaller(meta);
    const scope = {
      projectId: await host.projectId(),
      sessionId: ref && outsideSessionId({ personId: ctx.actor.id, ref }),
      signal: AbortSignal.any([canceled, handedBack.signal]),
    };
    const awaitedId = name === waitTool.name ? idInput.safeParse(input.id).data : undefined;
    const answered = new AbortController();
    if (awaitedId !== undefined) {
      await findWork(ctx, scope, awaitedId);
      void driveUntil(answered.signal, () => findOrphanedJobs(ctx, { id: awaitedId }));
    }
    return callWorkflowTool(ctx, scope, name, input).finally(() => answered.abort());
  }

  const server = await createMcpServer(ctx, {
    call(name, input, canceled, meta) {
      const call = answer(name, input, canceled, meta).finally(() => calls.delete(call));
      calls.add(call);
      return call;
    },
  });
  server.server.onclose = () => leaving.abort();
  server.server.oninitialized = () => courier.greet(server.server.getClientVersion()?.name);
  await server.connect(new StdioServerTransport());
  // An OpenCode session is told not to wait, so its work is done here without a call.
  void driveUntil(leaving.signal, async () => (courier.isStarted ? findAwaitedOrphans(ctx) : []));

  await left;
  // Work is handed back before anything more is written, because writing to a closed pipe ends the process.
  await Promise.all(drives.values());
  handedBack.abort();
  await Promise.allSettled(calls);
}
