import type { Command } from "commander";
import { EXIT, plain, printAnswer } from "@/server/cli/output";
import { amount } from "@/server/cli/run-flags";
import { withSession } from "@/server/cli/session";

interface Flags {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export function register(program: Command): void {
  const group = program.command("price").description("set what a model costs, or refresh the list prices");
  group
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
  group
    .command("refresh")
    .description("download the latest list prices and context windows")
    .action(changeList("latest"));
  group.command("reset").description("go back to the bundled list prices").action(changeList("bundled"));
}

function changeList(list: "latest" | "bundled"): (flags: object, command: Command) => Promise<void> {
  return (_flags, command) =>
    withSession(command, {}, async ({ api }) => {
      const result = await api.models.setPriceList({ list });
      printAnswer(result, () => plain(result.message));
      if (!result.ok) process.exitCode = EXIT.failed;
    });
}
