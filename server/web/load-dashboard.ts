import { createRequire } from "node:module";
import type { Binding } from "@/server/platform/listen";
import { packagePath } from "@/server/platform/package-root";
import type { RequestHandler } from "./web-server";

/** Starts Next.js in this process, on the build that the launcher made, or with `dev` on the source. */
export async function loadDashboard({ host, port }: Binding, dev: boolean): Promise<RequestHandler> {
  // React and Next.js read these as they load. Commands get the variables from before this point.
  // eslint-disable-next-line no-restricted-properties -- it writes, and reads no setting
  Object.assign(process.env, { NODE_ENV: dev ? "development" : "production", NEXT_TELEMETRY_DISABLED: "1" });
  const next = createRequire(import.meta.url)("next") as typeof import("next").default;
  const app = next({ dir: packagePath(), dev, quiet: !dev, hostname: host, port });
  // Even when quiet it prints how long its configuration took, and standard output is the command's own.
  const { log } = console;
  console.log = () => undefined;
  await app.prepare().finally(() => (console.log = log));
  return app.getRequestHandler();
}
