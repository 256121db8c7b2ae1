import type { Command } from "commander";
import { EXIT, paint, plain, printAnswer } from "@/server/cli/output";
import { withLocalContext } from "@/server/cli/session";

export function register(program: Command): void {
  program
    .command("doctor")
    .description("check this machine's set-up")
    .action((_flags: object, command: Command) =>
      withLocalContext(command, async (ctx) => {
        const { diagnose } = await import("@/server/health/diagnose");
        const checks = await diagnose(ctx);
        const ok = checks.every(({ status }) => status !== "failed");
        const marks = { ok: paint("green", "✓"), warning: paint("yellow", "!"), failed: paint("red", "✗") };
        const lines = checks.map(
          ({ status, name, detail }) => `${marks[status]} ${name.padEnd(12)} ${plain(detail)}`,
        );
        printAnswer({ ok, checks }, () => lines.join("\n"));
        if (!ok) process.exitCode = EXIT.failed;
      }),
    );
}
