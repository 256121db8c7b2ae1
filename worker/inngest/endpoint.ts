import type { RequestListener } from "node:http";
import { serve } from "inngest/node";
import { MusterError } from "@/server/core/errors";
import { inngestClient } from "@/server/jobs/inngest-client";
import type { Platform } from "@/server/platform/platform";
import type { ActiveDrives } from "@/worker/active-drives";
import { inngestFunctions } from "./functions";

/** Answers Inngest's requests, and refuses any that are not signed. */
export function inngestEndpoint(platform: Platform, drives: ActiveDrives): RequestListener {
  if (!platform.env.variables.INNGEST_SIGNING_KEY) {
    throw new MusterError(
      "not-configured",
      "MUSTER_ENGINE=inngest needs INNGEST_SIGNING_KEY. Set it to the Inngest server's signing key.",
    );
  }
  const client = inngestClient(platform);
  return serve({ client, functions: inngestFunctions(client, platform, drives) });
}
