import { isRecord, type Json } from "@/server/core/json";
import type { AskRequest, Choice, StepKind, StepRequest } from "@/server/core/runs/steps";
import { count } from "@/server/core/text/text";
import { type AgentOptions, readTitle, readWorktreeName } from "./agent-request";
import { Refusal } from "./faults";
import { isNestedTooDeeply, MAX_NESTING } from "./limits";

const MAX_COMMAND_BYTES = 120_000;
const MAX_PATTERNS = 10_000;
const MAX_PATTERN_LENGTH = 4096;
const MAX_QUESTION_LENGTH = 20_000;
const MAX_CHOICES = 100;
const MAX_CHOICE_LENGTH = 500;
/** Ten years, which no date overflows with. */
const MAX_TIMEOUT_MS = 3650 * 86_400_000;

/** Checks the arguments of `shell()`, `glob()` or `ask()`. */
export function readStep(
  kind: StepKind,
  subject: Json | undefined,
  options: AgentOptions,
  place: { phase: string; child: string | undefined },
): StepRequest {
  const common = { ...place, label: readTitle(options.label) };
  if (kind === "glob") return { kind, ...common, patterns: readPatterns(subject) };
  const timeoutMs = readTimeout(kind, options.timeoutMs);
  if (kind === "ask") return { kind, ...common, timeoutMs, ...readQuestion(subject, options) };
  return {
    kind,
    ...common,
    timeoutMs,
    command: readCommand(subject),
    worktree: readWorktreeName(options.worktree),
  };
}

function readTimeout(kind: StepKind, given: Json | undefined): number | undefined {
  if (given === undefined || given === null) return undefined;
  if (typeof given === "number" && given > 0) return Math.min(Math.ceil(given), MAX_TIMEOUT_MS);
  throw new Refusal(`The timeoutMs option of ${kind}() must be a number above 0.`);
}

function readCommand(given: Json | undefined): string | string[] {
  const words = (Array.isArray(given) ? given : [given]).map((word, index) =>
    typeof word === "number" && index > 0 ? String(word) : word,
  );
  if (typeof words[0] !== "string" || words[0].trim() === "") {
    throw new Refusal(
      'shell() needs a command: text, as in shell("npm test"), or a program and its arguments, as in shell(["node", "--check", file]).',
    );
  }
  if (!words.every((word) => typeof word === "string")) {
    const position = words.findIndex((word) => typeof word !== "string") + 1;
    throw new Refusal(`Entry ${position} of the command of shell() is not text. Look for a missing value.`);
  }
  const text = words.join(" ");
  if (text.includes("\0")) throw new Refusal("The command of shell() cannot hold a NUL character.");
  if (Buffer.byteLength(text) > MAX_COMMAND_BYTES)
    throw new Refusal("The command of shell() is over the limit of 120 kB. Split it into several.");
  return Array.isArray(given) ? words : text;
}

function readPatterns(given: Json | undefined): string[] {
  const patterns = Array.isArray(given) ? given : [given];
  const isPattern = (pattern: Json | undefined): pattern is string =>
    typeof pattern === "string" && /^!?[^!\0][^\0]*$/.test(pattern) && pattern.length <= MAX_PATTERN_LENGTH;
  if (!patterns.every(isPattern))
    throw new Refusal(
      'glob() needs a pattern or an array of them, as in glob(["src/**/*.js", "!**/*.test.js"]).',
    );
  if (patterns.length > MAX_PATTERNS)
    throw new Refusal(`glob() takes at most ${count(MAX_PATTERNS, "pattern")}.`);
  const outside = patterns.find((pattern) => /^!?\/|(^!?|\/)\.\.(\/|$)/.test(pattern));
  if (outside === undefined) return patterns;
  throw new Refusal(
    `glob() lists only the project's files, and ${JSON.stringify(outside)} leads elsewhere. Write it from the project's root, with no "..".`,
  );
}

function readQuestion(
  question: Json | undefined,
  options: AgentOptions,
): Pick<AskRequest, "question" | "choices" | "schema" | "default"> {
  if (typeof question !== "string" || question.trim() === "")
    throw new Refusal(
      'ask() needs a question, as in ask("Go on?", { choices: ["yes", "no"], default: "no" }).',
    );
  if (question.length > MAX_QUESTION_LENGTH)
    throw new Refusal(
      `The question of ask() is over the limit of ${count(MAX_QUESTION_LENGTH, "character")}.`,
    );
  const choices = readChoices(options.choices);
  const schema = options.schema ?? undefined;
  if (schema !== undefined && !isRecord(schema))
    throw new Refusal('The schema of ask() must be a JSON Schema object, such as { type: "integer" }.');
  if (choices && schema) throw new Refusal("ask() takes choices or a schema, not both.");
  if (isNestedTooDeeply(options.default))
    throw new Refusal(`The default of ask() is nested more than ${MAX_NESTING} levels deep.`);
  return { question, choices, schema, default: options.default };
}

function readChoices(given: Json | undefined): Choice[] | undefined {
  if (given === undefined || given === null) return undefined;
  const isChoice = (choice: Json): choice is Choice =>
    typeof choice !== "object" && String(choice).trim() !== "" && String(choice).length <= MAX_CHOICE_LENGTH;
  if (Array.isArray(given) && given.length > 0 && given.length <= MAX_CHOICES && given.every(isChoice))
    return [...new Set(given)];
  throw new Refusal(
    `The choices of ask() must be an array of 1 to ${MAX_CHOICES} short texts, numbers or booleans, such as ["yes", "no"].`,
  );
}
