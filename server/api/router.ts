import type { inferRouterInputs, inferRouterOutputs } from "@trpc/server";
import type { WorkKind } from "@/server/core/work/work-kind";
import { changesRouter } from "./routers/changes";
import { findingsRouter } from "./routers/findings";
import { measurementsRouter } from "./routers/measurements";
import { mergesRouter } from "./routers/merges";
import { modelsRouter } from "./routers/models";
import { optimizationsRouter } from "./routers/optimizations";
import { overviewRouter } from "./routers/overview";
import { projectsRouter } from "./routers/projects";
import { runsRouter } from "./routers/runs";
import { runtimesRouter } from "./routers/runtimes";
import { schedulesRouter } from "./routers/schedules";
import { sessionsRouter } from "./routers/sessions";
import { sharesRouter } from "./routers/shares";
import { teamRouter } from "./routers/team";
import { tokensRouter } from "./routers/tokens";
import { usageRouter } from "./routers/usage";
import { webhooksRouter } from "./routers/webhooks";
import { workersRouter } from "./routers/workers";
import { workflowsRouter } from "./routers/workflows";
import { router } from "./trpc";

const workRouters = {
  runs: runsRouter,
  measurements: measurementsRouter,
  optimizations: optimizationsRouter,
  merges: mergesRouter,
} satisfies Record<`${WorkKind}s`, Record<"approve" | "decline" | "stop", unknown>>;

export const apiRouter = router({
  ...workRouters,
  changes: changesRouter,
  findings: findingsRouter,
  models: modelsRouter,
  overview: overviewRouter,
  projects: projectsRouter,
  runtimes: runtimesRouter,
  schedules: schedulesRouter,
  sessions: sessionsRouter,
  shares: sharesRouter,
  team: teamRouter,
  tokens: tokensRouter,
  usage: usageRouter,
  webhooks: webhooksRouter,
  workers: workersRouter,
  workflows: workflowsRouter,
});

export type ApiRouter = typeof apiRouter;
export type ApiInputs = inferRouterInputs<ApiRouter>;
export type ApiOutputs = inferRouterOutputs<ApiRouter>;
