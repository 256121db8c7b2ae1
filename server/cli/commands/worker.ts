import { once } from "node:events";
import type { Command } from "commander";
import { printProgress } from "@/server/cli/output";
import { wholeNumber } from "@/server/cli/run-flags";
import { withLocalContext } from "@/server/cli/session";
import type { Platform } from "@/server/platform/platform";

const DEFAULT_INNGEST_PORT = 4781;

interface Flags {
  port?: number;
  host: string;
}

export function register(program: Command): void {
  program
    .command("worker")
    .description("do approved work, without the dashboard")
    .option(
      "--port <n>",
      `serve /api/health, and under Inngest /api/inngest (default there: ${DEFAULT_INNGEST_PORT})`,
      wholeNumber(0, 65_535),
    )
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .action((flags: Flags, command: Command) => withLocalContext(command, (ctx) => work(ctx, flags)));
}

async function work(platform: Platform, flags: Flags): Promise<void> {
  const [{ startWorker }, { openWorkerServer }] = await Promise.all([
    import("@/worker/start-worker"),
    import("@/worker/worker-server"),
  ]);
  const leaving = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  const port = flags.port ?? (platform.env.engine === "inngest" ? DEFAULT_INNGEST_PORT : undefined);
  const worker = await startWorker(platform);
  try {
    const server =
      port === undefined ? null : await openWorkerServer(platform, worker, { host: flags.host, port });
    printProgress(`Worker ${platform.workerId} is ready${server ? ` at ${server.url}` : ""}`);
    await leaving;
    printProgress("Handing work back…");
    await worker.drain();
    await server?.close();
  } finally {
    await worker.drain();
  }
}
