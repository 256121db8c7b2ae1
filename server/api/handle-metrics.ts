import { installationMetrics, METRICS_CONTENT_TYPE } from "@/server/health/metrics";
import type { Platform } from "@/server/platform/platform";
import { authenticate } from "@/server/team/authenticate";

/** For Prometheus, which sends a viewer's token. */
export async function handleMetrics(platform: Platform, request: Request): Promise<Response> {
  const actor = await authenticate(platform, request.headers);
  if (!actor) {
    const error = { code: "unauthenticated", message: "Send an API token as Authorization: Bearer <token>." };
    return Response.json({ error }, { status: 401, headers: { "www-authenticate": "Bearer" } });
  }
  const headers = { "content-type": METRICS_CONTENT_TYPE, "cache-control": "no-store" };
  return new Response(await installationMetrics({ ...platform, actor }), { headers });
}
