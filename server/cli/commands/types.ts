import type { Command } from "commander";
import { printAnswer } from "@/server/cli/output";
import { scriptDeclarations } from "@/server/core/scripts/declarations";

export function register(program: Command): void {
  program
    .command("types")
    .description("print TypeScript declarations of a script's globals, for an editor")
    .addHelpText("after", "\nExample:\n  muster types > .openchamber/workflows/muster.d.ts")
    .action(() => {
      const declarations = scriptDeclarations();
      printAnswer({ declarations }, () => declarations);
    });
}
