import { type AnyTRPCProcedure, type inferRouterInputs, type inferRouterOutputs, lazy } from "@trpc/server";
import type { WorkKind } from "@/server/core/work/work-kind";
import { router } from "./trpc";

const workRouters = {
  runs: lazy(async () => (await import("./routers/runs")).runsRouter),
  measurements: lazy(async () => (await import("./routers/measurements")).measurementsRouter),
  optimizations: lazy(async () => (await import("./routers/optimizations")).optimizationsRouter),
  merges: lazy(async () => (await import("./routers/merges")).mergesRouter),
} satisfies Record<`${WorkKind}s`, () => Promise<Record<"approve" | "decline" | "stop", unknown>>>;

/** Each part is loaded when it is first called, so that a command loads only what it needs. */
export const apiRouter = router({
  ...workRouters,
  changes: lazy(async () => (await import("./routers/changes")).changesRouter),
  findings: lazy(async () => (await import("./routers/findings")).findingsRouter),
  models: lazy(async () => (await import("./routers/models")).modelsRouter),
  overview: lazy(async () => (await import("./routers/overview")).overviewRouter),
  projects: lazy(async () => (await import("./routers/projects")).projectsRouter),
  runtimes: lazy(async () => (await import("./routers/runtimes")).runtimesRouter),
  schedules: lazy(async () => (await import("./routers/schedules")).schedulesRouter),
  sessions: lazy(async () => (await import("./routers/sessions")).sessionsRouter),
  shares: lazy(async () => (await import("./routers/shares")).sharesRouter),
  team: lazy(async () => (await import("./routers/team")).teamRouter),
  tokens: lazy(async () => (await import("./routers/tokens")).tokensRouter),
  usage: lazy(async () => (await import("./routers/usage")).usageRouter),
  webhooks: lazy(async () => (await import("./routers/webhooks")).webhooksRouter),
  workers: lazy(async () => (await import("./routers/workers")).workersRouter),
  workflows: lazy(async () => (await import("./routers/workflows")).workflowsRouter),
});

/** By path, such as `runs.list`. */
export async function loadProcedures(): Promise<Record<string, AnyTRPCProcedure>> {
  await Promise.all(Object.values(apiRouter._def.lazy).map((part) => part.load()));
  return apiRouter._def.procedures as unknown as Record<string, AnyTRPCProcedure>;
}

export type ApiRouter = typeof apiRouter;
export type ApiInputs = inferRouterInputs<ApiRouter>;
export type ApiOutputs = inferRouterOutputs<ApiRouter>;
