import path from "node:path";
import type { Command } from "commander";
import { plain, printAnswer } from "@/server/cli/output";
import { describeProblem } from "@/server/core/describe-problem";

export function register(program: Command): void {
  program
    .command("check")
    .description("check a script without running it")
    .argument("<file>", "the script")
    .action(async (file: string) => {
      const { readScriptFile } = await import("@/server/workflows/saved-workflows");
      const { meta, hash, style, warnings } = await readScriptFile(path.resolve(file));
      const phases = meta.phases.map((phase) => phase.title).join(", ");
      const lines = [
        `${meta.name} is a valid script.`,
        ...(phases ? [`Phases: ${phases}`] : []),
        ...warnings.map((warning) => `Warning: ${describeProblem(warning)}`),
      ];
      printAnswer({ ok: true, ...meta, hash, style, warnings }, () => plain(lines.join("\n")));
    });
}
