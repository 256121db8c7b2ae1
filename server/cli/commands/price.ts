import type { Command } from "commander";
import { plain, printAnswer } from "@/server/cli/output";
import { amount } from "@/server/cli/run-flags";
import { withSession } from "@/server/cli/session";

interface Flags {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export function register(program: Command): void {
  program
    .command("price")
    .description("set what a model costs")
    .command("set")
    .description("set a model's price, in US dollars per million tokens")
    .argument("<model>", "as provider/model")
    .requiredOption("--input <usd>", "for input tokens", amount)
    .requiredOption("--output <usd>", "for output tokens", amount)
    .option("--cache-read <usd>", "for input read from the cache (default: as input)", amount)
    .option("--cache-write <usd>", "for input written to the cache (default: as input)", amount)
    .action((model: string, flags: Flags, command: Command) =>
      withSession(command, {}, async ({ api }) => {
        const price = await api.models.setPrice({ model, ...flags });
        printAnswer(
          price,
          () => `${plain(model)} costs $${flags.input} in and $${flags.output} out per million tokens.`,
        );
      }),
    );
}
