import type { inferRouterInputs, inferRouterOutputs } from "@trpc/server";
import { modelsRouter } from "./routers/models";
import { projectsRouter } from "./routers/projects";
import { runsRouter } from "./routers/runs";
import { teamRouter } from "./routers/team";
import { tokensRouter } from "./routers/tokens";
import { router } from "./trpc";

export const apiRouter = router({
  models: modelsRouter,
  projects: projectsRouter,
  runs: runsRouter,
  team: teamRouter,
  tokens: tokensRouter,
});

export type ApiRouter = typeof apiRouter;
export type ApiInputs = inferRouterInputs<ApiRouter>;
export type ApiOutputs = inferRouterOutputs<ApiRouter>;
