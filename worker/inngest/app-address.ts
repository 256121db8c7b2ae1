import { z } from "zod";
import { validate } from "@/server/core/validate";
import type { Environment } from "@/server/platform/environment";
import type { Binding } from "@/server/platform/listen";
import { isWildcard, urlHostname } from "@/server/web/request-guard";

export const INNGEST_PATH = "/api/inngest";

const address = z.url({ protocol: /^https?$/, error: "must be an address like http://worker-1:4781" });
const schema = z.object({ INNGEST_SERVE_ORIGIN: address.optional(), INNGEST_BASE_URL: address.optional() });

export interface AppAddress {
  app: string;
  origin: string;
}

/** Where Inngest reaches this worker. The app is named after it, so a worker that restarts is the same app. */
export function appAddress(env: Environment, { host, port }: Binding): AppAddress {
  const given = validate(
    schema,
    Object.fromEntries(Object.entries(env.variables).filter(([, value]) => value)),
  );
  const own = `http://${isWildcard(host) ? env.networkName : urlHostname(host)}:${port}`;
  const url = new URL(validate(address, given.INNGEST_SERVE_ORIGIN ?? own));
  return { app: `muster-${url.host.replace(/[^a-z0-9]+/g, "-")}`, origin: url.origin };
}
