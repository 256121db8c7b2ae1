import type { Command } from "commander";
import { untilAskedToLeave } from "@/server/cli/on-signal";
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
      `serve /api/health, /api/metrics, and under Inngest /api/inngest (default there: ${DEFAULT_INNGEST_PORT})`,
      wholeNumber(0, 65_535),
    )
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .action((flags: Flags, command: Command) => withLocalContext(command, (ctx) => work(ctx, flags)));
}

async function work(platform: Platform, flags: Flags): Promise<void> {
  // With no dashboard beside it, the log is where one sees what a worker does.
  platform.log.level = platform.env.logLevel ?? "info";
  const leaving = untilAskedToLeave();
  const port = flags.port ?? (platform.env.engine === "inngest" ? DEFAULT_INNGEST_PORT : undefined);
  const worker =
    port === undefined
      ? await (await import("@/worker/start-worker")).startWorker(platform)
      : await (
          await import("@/worker/worker-server")
        ).startServedWorker(platform, { host: flags.host, port });
  printProgress(`Worker ${platform.workerId} is ready${"url" in worker ? ` at ${worker.url}` : ""}`);
  await leaving;
  await worker.drain();
}
