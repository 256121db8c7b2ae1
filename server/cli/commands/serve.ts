import { type Command, InvalidArgumentError } from "commander";
import { untilAskedToLeave } from "@/server/cli/on-signal";
import { paint, printAnswer, printProgress } from "@/server/cli/output";
import { wholeNumber } from "@/server/cli/run-flags";
import { MusterError } from "@/server/core/errors";
import type { Binding } from "@/server/platform/listen";
import { type Platform, processPlatform } from "@/server/platform/platform";
import { DEFAULT_PORT } from "@/server/platform/public-url";
import { createSetupLink } from "@/server/team/access-links";
import { loadDashboard } from "@/server/web/load-dashboard";
import { openWebServer, type WebServer } from "@/server/web/web-server";
import type { Worker } from "@/worker/start-worker";

const EXIT_GRACE_MS = 1000;

interface Flags extends Binding {
  worker: boolean;
}

export function register(program: Command): void {
  program
    .command("serve")
    .description("serve the dashboard, with a worker beside it")
    .option("--port <n>", "the port to listen on; 0 takes a free one", wholeNumber(0, 65_535), DEFAULT_PORT)
    .option("--host <address>", "the address to listen on", hostName, "127.0.0.1")
    .option("--no-worker", "leave the work to `muster worker` processes")
    .action(async (flags: Flags, command: Command) => {
      if (command.optsWithGlobals<{ server?: string }>().server !== undefined) {
        throw new MusterError("invalid-input", '"serve" starts a server of its own. Leave out --server.');
      }
      // The dashboard's routes take the same platform, so an approval reaches the worker at once.
      const platform = await processPlatform();
      await serve(platform, flags).finally(() => platform.db.$disconnect());
      // A request that was cut off may still wait on something slow, such as a provider.
      setTimeout(() => process.exit(), EXIT_GRACE_MS).unref();
    });
}

/** An empty one would listen on every interface, which an unset shell variable must not bring about. */
function hostName(text: string): string {
  if (/^[\w.:[\]-]+$/.test(text)) return text.replace(/^\[(.*)\]$/, "$1");
  throw new InvalidArgumentError("Give a name or an address, such as 127.0.0.1 or 0.0.0.0.");
}

async function serve(platform: Platform, flags: Flags): Promise<void> {
  const leaving = untilAskedToLeave();
  const server = await openWebServer(platform, flags);
  let worker: Worker | undefined;
  try {
    // The worker comes first, so that an interrupted run continues while the dashboard loads.
    if (flags.worker) worker = await (await import("@/worker/start-worker")).startWorker(platform, server);
    const dashboard = await loadDashboard(server, platform.env.variables.MUSTER_DEV === "1");
    const inngest = worker?.inngestEndpoint;
    server.serve(async (request, response) => {
      if (inngest && request.url?.split("?")[0] === "/api/inngest") inngest(request, response);
      else await dashboard(request, response);
    });
    await announce(platform, server);
    await leaving;
    printProgress("Shutting down. Work in progress continues at the next start.");
  } finally {
    await worker?.drain();
    await server.close();
  }
}

async function announce(platform: Platform, { url }: WebServer): Promise<void> {
  const { publicUrl } = platform.env;
  const setupUrl = (await createSetupLink(platform))?.url ?? null;
  const lines = [
    `Muster is ready at ${url}${publicUrl === undefined ? "" : ` (public address ${publicUrl})`}`,
    ...(setupUrl === null
      ? []
      : ["", "Create the owner's account with this one-time link:", `  ${paint("cyan", setupUrl)}`, ""]),
  ];
  printAnswer({ url, setupUrl }, () => lines.join("\n"));
}
