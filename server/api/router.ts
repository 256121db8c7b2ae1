import type { inferRouterInputs, inferRouterOutputs } from "@trpc/server";
import { projectsRouter } from "./routers/projects";
import { runsRouter } from "./routers/runs";
import { tokensRouter } from "./routers/tokens";
import { router } from "./trpc";

export const apiRouter = router({
  projects: projectsRouter,
  runs: runsRouter,
  tokens: tokensRouter,
});

export type ApiRouter = typeof apiRouter;
export type ApiInputs = inferRouterInputs<ApiRouter>;
export type ApiOutputs = inferRouterOutputs<ApiRouter>;
