import { type Command, InvalidArgumentError } from "commander";
import { EXIT, paint, plain, printAnswer } from "@/server/cli/output";
import { withSession } from "@/server/cli/session";
import { MusterError } from "@/server/core/errors";

const AUTOMATIC = "auto";

interface LimitFlags {
  context?: number | typeof AUTOMATIC;
  maxOutput?: number | typeof AUTOMATIC;
}

export function register(program: Command): void {
  const group = program.command("model").description("test a model, or set its limits");
  group
    .command("set")
    .description(`set a model's limits, in tokens; "${AUTOMATIC}" removes one`)
    .argument("<model>", "as provider/model")
    .option(
      "--context <tokens>",
      "its context window (default: what its server or the price list says)",
      tokens,
    )
    .option("--max-output <tokens>", "the longest reply to ask for (default: the provider's)", tokens)
    .action(setLimits);
  group
    .command("test")
    .description("have a model call a tool and read its result, as an agent does")
    .argument("[model]", "as provider/model, or an alias (default: the default model)")
    .action(testModel);
}

function setLimits(model: string, { context, maxOutput }: LimitFlags, command: Command): Promise<void> {
  if (context === undefined && maxOutput === undefined) {
    throw new MusterError("invalid-input", "Give --context, --max-output or both.");
  }
  return withSession(command, {}, async ({ api }) => {
    const limits = await api.models.setLimits({
      model,
      contextTokens: context === AUTOMATIC ? null : context,
      maxOutputTokens: maxOutput === AUTOMATIC ? null : maxOutput,
    });
    const { describeLimits } = await import("@/server/models/model-limits");
    printAnswer(limits, () => `${plain(limits.model)} has ${describeLimits(limits)}.`);
  });
}

function testModel(model: string | undefined, _flags: object, command: Command): Promise<void> {
  return withSession(command, {}, async ({ api }) => {
    const test = await api.models.test({ model });
    const lines = [
      `${test.ok ? paint("green", "✓") : paint("red", "✗")} ${plain(test.message)}`,
      ...test.warnings.map((warning) => `${paint("yellow", "!")} ${plain(warning)}`),
    ];
    printAnswer(test, () => lines.join("\n"));
    if (!test.ok) process.exitCode = EXIT.failed;
  });
}

function tokens(text: string): number | typeof AUTOMATIC {
  if (text.toLowerCase() === AUTOMATIC) return AUTOMATIC;
  if (/^(\d+|\d{1,3}([,_]\d{3})+)$/.test(text)) return Number(text.replace(/\D/g, ""));
  throw new InvalidArgumentError(`Give a whole number of tokens, such as 32768, or "${AUTOMATIC}".`);
}
