import { getTRPCErrorShape, type TRPCError } from "@trpc/server";
import { fetchRequestHandler } from "@trpc/server/adapters/fetch";
import { MusterError } from "@/server/core/errors";
import type { Platform } from "@/server/platform/platform";
import { authenticate } from "@/server/team/authenticate";
import { apiRouter } from "./router";
import { SharedEvents } from "./shared-events";
import { toApiError } from "./trpc";

const MAX_BATCH_SIZE = 50;

export async function handleTrpc(platform: Platform, request: Request): Promise<Response> {
  const actor = await authenticate(platform, request.headers);
  if (!actor) return refuseStranger();
  const checkCredentials = async (): Promise<void> => {
    if (!(await authenticate(platform, request.headers))) throw unauthenticated();
  };
  const sharedEvents = new SharedEvents();
  const response = await fetchRequestHandler({
    endpoint: "/api/trpc",
    req: request,
    router: apiRouter,
    allowMethodOverride: true,
    maxBatchSize: MAX_BATCH_SIZE,
    createContext: () => ({ ...platform, actor, checkCredentials, sharedEvents }),
    responseMeta: () => ({ headers: new Headers({ "cache-control": "no-store" }) }),
    onError({ error, path }) {
      if (error.code === "INTERNAL_SERVER_ERROR")
        platform.log.error({ err: error.cause, path }, "Request failed");
    },
  });
  return sharedEvents.fillIn(response);
}

function unauthenticated(): TRPCError {
  const message = "Sign in, or send a valid API token as Authorization: Bearer <token>.";
  return toApiError(new MusterError("unauthenticated", message));
}

/** Left to tRPC, a subscription would answer 200 and put the refusal in its stream. */
function refuseStranger(): Response {
  const call = { type: "unknown", path: undefined, input: undefined, ctx: undefined } as const;
  const error = getTRPCErrorShape({ config: apiRouter._def._config, error: unauthenticated(), ...call });
  return Response.json({ error }, { status: 401, headers: { "www-authenticate": "Bearer" } });
}
