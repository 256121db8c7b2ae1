/** A skill's `evals/evals.json` as a measurable workflow: each eval is a case, and a judge decides its assertions. */
import { createHash } from "node:crypto";
import { z } from "zod";
import { errorMessage, MusterError } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import { count, truncate } from "@/server/core/text/text";
import { describeIssues } from "@/server/core/validate";
import type { Fixture, MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";

const MAX_EVALS = 1000;
const MAX_ASSERTIONS = 100;
const MAX_NAME_LENGTH = 100;
const FORM = '{"evals": [{"id": 1, "prompt": "…", "assertions": ["…"]}]}';
/** What files in the wild call an assertion's sentence. */
const SENTENCE_FIELDS = ["text", "description", "criterion", "assertion", "statement", "check"];
const LABEL_FIELDS = ["id", "name", "type", "weight"];

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (value === null || value === undefined ? [] : [value].flat()), z.array(item));
const assertions = listOf(
  z.union([z.string(), z.record(z.string(), z.unknown())], "Give each as a sentence."),
);

const evalSchema = z.object({
  id: z.union([z.string(), z.number()]).nullish(),
  name: z.string().nullish(),
  prompt: z.string("Give the prompt as text.").trim().min(1, "The prompt is empty."),
  expected_output: z.unknown().optional(),
  files: listOf(z.string("Give each as a path from the skill's folder.")),
  assertions,
  expectations: assertions,
});

export function looksLikeEvals(source: string): boolean {
  return /^\s*(\{\s*["}]|\[\s*[{\]])/.test(source);
}

/** `source` has been normalized. The name of the skill's folder, `fallbackName`, wins over that in the file. */
export function readEvals(source: string, fallbackName: string): MarkdownWorkflow {
  const parsed = parse(source);
  const listed = isRecord(parsed) ? parsed.evals : parsed;
  if (!Array.isArray(listed) || listed.length === 0) throw invalid(`it has no evals. Write it as ${FORM}.`);
  if (listed.length > MAX_EVALS) throw invalid(`it has more than ${count(MAX_EVALS, "eval")}. Keep fewer.`);
  const declared = isRecord(parsed) && typeof parsed.skill_name === "string" ? parsed.skill_name.trim() : "";
  const name = truncate(fallbackName || declared, MAX_NAME_LENGTH);
  if (!name) throw invalid('it does not say which skill it is for. Add "skill_name".');
  const fixtures = listed.map(readEval);
  const twice = fixtures.find(({ id }, at) => fixtures.findIndex((other) => other.id === id) !== at);
  if (twice) throw invalid(`two evals have the id ${twice.id}. Change one.`);
  return {
    ...{ name, source, fixtures, criteria: [], criteriaNeeded: "all" },
    hash: createHash("sha256").update(`${name}\n${source}`).digest("hex"),
    subject: { kind: "agent", prompt: "${prompt}", systemPrompt: null, skill: name },
    constraints: { timeoutMs: null, maxTurns: null, maxCostUsd: null, pollIntervalMs: null },
    ...{ setup: null, rebuild: null, verify: null, cleanup: null, requires: [] },
    ...{ recovery: {}, rules: [], warnings: [] },
  };
}

function parse(source: string): unknown {
  try {
    return JSON.parse(source);
  } catch (error) {
    const position = /position (\d+)/.exec(errorMessage(error))?.[1];
    const line = position ? source.slice(0, Number(position)).split("\n").length : undefined;
    throw invalid(
      `it is not valid JSON${line ? ` at line ${line}` : ""}. Look for a stray comma or quote.`,
      line,
    );
  }
}

function readEval(entry: unknown, position: number): Fixture {
  const { data, error } = evalSchema.safeParse(entry);
  if (!data) throw invalid(`in eval ${position + 1}, ${describeIssues(error.issues)}`);
  const id = truncate(String(data.id ?? data.name ?? "").trim() || String(position + 1), MAX_NAME_LENGTH);
  const expected = textOf(data.expected_output ?? "").trim();
  const given = [...data.assertions, ...data.expectations].map((it) => statementOf(it).trim());
  const statements = [...new Set(given.filter(Boolean))];
  if (statements.length > MAX_ASSERTIONS)
    throw invalid(`eval ${id} has more than ${count(MAX_ASSERTIONS, "assertion")}. Split it.`);
  if (statements.length === 0 && !expected)
    throw invalid(
      `nothing says what success is in eval ${id}. Give it "assertions" or an "expected_output".`,
    );
  return {
    ...{ id, values: { prompt: data.prompt }, successPattern: null },
    statements: statements.length > 0 ? statements : [`The result is as expected: ${expected}`],
    ...(statements.length > 0 && expected && { judgeNotes: `The expected output: ${expected}` }),
    ...(data.files.length > 0 && { files: data.files }),
  };
}

/** An assertion that is an object has a sentence, or fields such as a type and a pattern, or both. */
function statementOf(assertion: string | Record<string, unknown>): string {
  if (typeof assertion === "string") return assertion;
  const field = SENTENCE_FIELDS.find((name) => typeof assertion[name] === "string");
  if (field === undefined) return `This check passes: ${JSON.stringify(assertion)}`;
  const { [field]: sentence, ...rest } = assertion;
  const saysMore = Object.keys(rest).some((name) => !LABEL_FIELDS.includes(name));
  return saysMore ? `${textOf(sentence)} ${JSON.stringify(rest)}` : textOf(sentence);
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function invalid(problem: string, line?: number): MusterError {
  return new MusterError("invalid-workflow", `evals.json cannot be used: ${problem}`, line);
}
