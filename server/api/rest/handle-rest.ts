import { getHTTPStatusCodeFromError } from "@trpc/server/http";
import { describeUnexpected, toApiError } from "@/server/api/trpc";
import { errorMessage, isMusterError, MusterError } from "@/server/core/errors";
import type { Context, Platform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { bearerToken } from "@/server/team/authenticate";
import { actorForToken } from "@/server/team/tokens";
import { openApiDocument } from "./openapi";
import { REST_ROOT } from "./operation";
import { OPERATIONS } from "./operations";
import { countRequest, REQUESTS_PER_MINUTE } from "./rate-limit";

const ROUTES = OPERATIONS.map((operation) => ({
  operation,
  pattern: new RegExp(`^${REST_ROOT}${operation.path.replace("{id}", "([\\w-]{1,200})")}$`),
}));

/** No cookie is read, so no page in a signed-in browser can call it. */
export async function handleRest(platform: Platform, request: Request): Promise<Response> {
  const url = new URL(request.url);
  if (url.pathname === `${REST_ROOT}/openapi.json`)
    return Response.json(openApiDocument(await publicUrl(platform)));

  const headers = new Headers({ "cache-control": "no-store" });
  try {
    const token = bearerToken(request.headers);
    const actor = token === undefined ? null : await actorForToken(platform, token);
    if (token === undefined || !actor) {
      headers.set("www-authenticate", 'Bearer realm="Muster"');
      throw new MusterError("unauthenticated", "Send a valid API token as Authorization: Bearer <token>.");
    }
    const { remaining, resetSeconds } = await countRequest(token);
    headers.set("ratelimit-limit", String(REQUESTS_PER_MINUTE));
    headers.set("ratelimit-remaining", String(Math.max(remaining, 0)));
    if (remaining >= 0) return await answer({ ...platform, actor }, request, headers);
    headers.set("retry-after", String(resetSeconds));
    const message = `A token may make ${REQUESTS_PER_MINUTE} requests a minute. Try again in ${resetSeconds} s.`;
    return Response.json({ error: { code: "rate-limited", message } }, { status: 429, headers });
  } catch (error) {
    if (isMusterError(error)) {
      const { code, message, line } = error;
      const status = getHTTPStatusCodeFromError(toApiError(error));
      return Response.json({ error: { code, message, line } }, { status, headers });
    }
    platform.log.error({ err: error, path: url.pathname }, "Request failed");
    const message = describeUnexpected(error);
    return Response.json({ error: { code: "internal", message } }, { status: 500, headers });
  }
}

async function answer(ctx: Context, request: Request, headers: Headers): Promise<Response> {
  const { pathname, searchParams } = new URL(request.url);
  const routes = ROUTES.filter(({ pattern }) => pattern.test(pathname));
  if (routes.length === 0)
    throw new MusterError("not-found", `There is no such address. ${REST_ROOT}/openapi.json lists them.`);
  const route = routes.find(({ operation }) => operation.method === request.method);
  if (!route) {
    const methods = routes.map(({ operation }) => operation.method);
    headers.set("allow", methods.join(", "));
    const error = { code: "invalid-input", message: `Use ${methods.join(" or ")} here.` };
    return Response.json({ error }, { status: 405, headers });
  }

  const { operation, pattern } = route;
  const { body, nextCursor, location, isRepeat } = await operation.perform(ctx, {
    id: pattern.exec(pathname)?.[1] ?? "",
    input: operation.method === "GET" ? Object.fromEntries(searchParams) : await readBody(request),
    idempotencyKey: request.headers.get("idempotency-key"),
  });
  if (nextCursor) {
    searchParams.set("cursor", nextCursor);
    headers.set("next-cursor", nextCursor);
    headers.set("link", `<${pathname}?${searchParams.toString()}>; rel="next"`);
  }
  if (location) headers.set("location", REST_ROOT + location);
  if (isRepeat) headers.set("idempotent-replayed", "true");
  return Response.json(body, { status: operation.creates ? 201 : 200, headers });
}

async function readBody(request: Request): Promise<unknown> {
  const text = await request.text();
  try {
    return text.trim() === "" ? {} : JSON.parse(text);
  } catch (error) {
    throw new MusterError(
      "invalid-input",
      `The body is not JSON (${errorMessage(error)}). Send a JSON object.`,
    );
  }
}
