import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import type { Actor } from "@/server/core/actor";
import { MusterError } from "@/server/core/errors";
import type { Platform } from "@/server/platform/platform";
import { authenticate } from "@/server/team/authenticate";
import { apiRouter } from "./router";
import { type ApiContext, toApiError } from "./trpc";

const MAX_BATCH_SIZE = 50;

export function handleTrpc(platform: Platform, request: Request): Promise<Response> {
  return fetchRequestHandler({
    endpoint: "/api/trpc",
    req: request,
    router: apiRouter,
    allowMethodOverride: true,
    maxBatchSize: MAX_BATCH_SIZE,
    createContext: () => contextFor(platform, request.headers),
    responseMeta: () => ({ headers: new Headers({ "cache-control": "no-store" }) }),
    onError({ error, path }) {
      if (error.code === "INTERNAL_SERVER_ERROR")
        platform.log.error({ err: error.cause, path }, "Request failed");
    },
  });
}

async function contextFor(platform: Platform, headers: Headers): Promise<ApiContext> {
  const checkCredentials = async (): Promise<Actor> => {
    const actor = await authenticate(platform, headers);
    if (actor) return actor;
    const message = "Sign in, or send a valid API token as Authorization: Bearer <token>.";
    throw toApiError(new MusterError("unauthenticated", message));
  };
  return { ...platform, actor: await checkCredentials(), checkCredentials };
}
