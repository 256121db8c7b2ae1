import { MusterError } from "@/server/core/errors";
import { type Json, type JsonSchema, parseJson } from "@/server/core/json";
import type { AskRequest, Choice } from "@/server/core/runs/steps";
import { count, truncate } from "@/server/core/text/text";

const MAX_ANSWER_LENGTH = 100_000;
const BOOLEANS = new Map([
  ...["y", "yes", "true"].map((word) => [word, true] as const),
  ...["n", "no", "false"].map((word) => [word, false] as const),
]);

/** Turns what a person typed into the value that the question asks for. */
export async function readAnswer({ choices, schema }: AskRequest, text: string): Promise<Json> {
  if (text.length > MAX_ANSWER_LENGTH)
    throw new MusterError("too-large", `An answer can be at most ${count(MAX_ANSWER_LENGTH, "character")}.`);
  if (choices) return readChoice(choices, text);
  if (schema) return readValue(schema, text);
  if (text.trim() !== "") return text;
  throw new MusterError("invalid-input", "The answer is empty. Write it as text.");
}

function readChoice(choices: Choice[], text: string): Choice {
  const loosely = (value: Choice): string => String(value).trim().normalize().toLowerCase();
  const near = choices.filter((choice) => loosely(choice) === loosely(text));
  const match =
    near.find((choice) => String(choice) === text) ??
    (near.length === 1 ? near[0] : undefined) ??
    choices.find((choice) => choice === parseJson(text) || choice === BOOLEANS.get(loosely(text)));
  if (match !== undefined) return match;
  const listed = choices.map((choice) => JSON.stringify(choice)).join(", ");
  throw new MusterError(
    "invalid-input",
    `${JSON.stringify(truncate(text, 80))} is not one of the choices. Answer with one of ${truncate(listed, 2000)}.`,
  );
}

/** The first reading that fits: as JSON, as plain text, or as yes or no. */
async function readValue(schema: JsonSchema, text: string): Promise<Json> {
  const { compileAnswerSchema } = await import("@/server/definitions/scripts/answer-schema");
  const compiled = compileAnswerSchema(schema);
  const json = parseJson(text.trim()) as Json | undefined;
  const readings = [json, text, BOOLEANS.get(text.trim().toLowerCase())].filter((each) => each !== undefined);
  const fitting = readings.find((reading) => compiled.check(reading).length === 0);
  if (fitting !== undefined) return fitting;
  const hint = json === undefined && /^\s*[[{]/.test(text) ? " It is not valid JSON." : "";
  throw new MusterError(
    "invalid-input",
    `The answer does not fit the question: ${compiled.check(readings[0] ?? text).join("; ")}.${hint}`,
  );
}
