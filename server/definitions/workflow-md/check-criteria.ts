import { stripVTControlCharacters } from "node:util";
import { Ajv, type ValidateFunction } from "ajv";
import addFormats from "ajv-formats";
import { z } from "zod";
import { isRecord, type JsonSchema } from "@/server/core/json";
import type { Grade } from "@/server/core/measurements/grades";
import { truncate } from "@/server/core/text/text";
import { PATTERN_TIME_LIMIT_MS, TOO_SLOW, withinPatternLimit } from "@/server/platform/safe-pattern";
import { storedObject } from "@/server/core/stored";
import { fieldAt, findJson } from "./json-output";
import type { Check, Criterion, MarkdownWorkflow, TextPattern } from "./markdown-workflow";
import { fillText, type TrialValues } from "./placeholders";
import { openGrade } from "./statements";
import { escapeRegex } from "./typed-text";

export const observedSchema = storedObject({
  /** A command's stdout and stderr, an agent's answer, a script's result or a response's body. */
  output: z.string(),
  /** Leave it out for a subject that has none: having finished then counts as 0. */
  exitCode: z.number().optional(),
  httpStatus: z.number().optional(),
  stdout: z.string().optional(),
  stderr: z.string().optional(),
});
export type Observed = z.infer<typeof observedSchema>;

/** `holds` is null when neither the check nor its negation does, as for a field of something that is not JSON. */
interface Finding {
  holds: boolean | null;
  saw: string;
}

/** Patterns are matched against what was really printed, so that a criterion can forbid a key. Reasons stay masked. */
type Unmask = (text: string) => string;

type Examined = Observed & { unmask: Unmask };

type Rule = Exclude<Check, { kind: "judge" }>;

/**
 * Grades a trial by the Success Criteria and its fixture's Success Pattern, but not by the Verify Command.
 * Statements are left open, for the judge.
 */
export function gradeCriteria(
  workflow: MarkdownWorkflow,
  trial: TrialValues,
  given: Observed,
  unmask: Unmask = (text) => text,
): Grade[] {
  const observed = { ...given, unmask };
  const listed = workflow.criteria.flatMap(({ text, check, negated }) =>
    check.kind === "judge"
      ? openGrade(text, check.statement, trial)
      : applyRule({ text, check, negated }, trial, observed),
  );
  const grades =
    workflow.criteriaNeeded === "any" ? listed.map((it) => ({ ...it, isAlternative: true })) : listed;
  const { successPattern: pattern, statements = [] } = trial.fixture ?? {};
  if (pattern) {
    const check: Rule = {
      kind: "value",
      stream: "output",
      field: null,
      test: "contains",
      need: "all",
      patterns: [pattern],
    };
    const rule = { text: `Success Pattern ${pattern.text}`, check, negated: false };
    grades.push({ ...applyRule(rule, trial, observed), criterion: "Success Pattern" });
  }
  return [
    ...grades,
    ...statements.flatMap((statement) => openGrade(`Judge: ${statement}`, statement, trial)),
  ];
}

/** Whether the criteria ask for this exit code or HTTP status, so that it does not mean the task failed. */
export function expectsStatus(
  workflow: MarkdownWorkflow,
  kind: "exit-code" | "http-status",
  status: number,
): boolean {
  return workflow.criteria.some(
    ({ check, negated }) => check.kind === kind && inRanges(check.ranges, status) !== negated,
  );
}

export function compileSchema({ $schema, ...schema }: JsonSchema): ValidateFunction {
  return addFormats(new Ajv({ strict: false, logger: false })).compile(schema);
}

function applyRule(
  { text, check, negated }: Pick<Criterion, "text" | "negated"> & { check: Rule },
  trial: TrialValues,
  observed: Examined,
): Grade {
  const graded = (holds: boolean | null, reason: string): Grade => ({
    criterion: text,
    by: "rule",
    holds,
    reason,
  });
  const finding = examine(check, trial, observed);
  if (finding === TOO_SLOW)
    return graded(null, `${text}: the pattern took over ${PATTERN_TIME_LIMIT_MS} ms. Simplify it.`);
  if (finding.holds === !negated) return graded(true, "");
  return graded(false, `Not met: ${fillText(text, trial)} (${finding.saw})`);
}

function examine(check: Rule, trial: TrialValues, observed: Examined): Finding | typeof TOO_SLOW {
  if (check.kind === "value") return examineValue(check, trial, observed);
  if (check.kind === "schema") {
    const json = findJson(observed.stdout ?? observed.output);
    if (json === undefined) return { holds: false, saw: "the output is not valid JSON" };
    const validate = compileSchema(check.schema);
    return withinPatternLimit(() => {
      const holds = validate(json);
      const [error] = validate.errors ?? [];
      return {
        holds,
        saw: error ? `JSON${error.instancePath} ${error.message ?? "fails the schema"}` : "it is valid",
      };
    });
  }
  const status = check.kind === "exit-code" ? (observed.exitCode ?? 0) : observed.httpStatus;
  if (status === undefined) return { holds: null, saw: "there was no response" };
  return { holds: inRanges(check.ranges, status), saw: `it was ${status}` };
}

function inRanges(ranges: [number, number][], status: number): boolean {
  return ranges.some(([least, most]) => status >= least && status <= most);
}

function examineValue(
  check: Check & { kind: "value" },
  trial: TrialValues,
  observed: Examined,
): Finding | typeof TOO_SLOW {
  const raw = observed[check.stream] ?? (check.stream === "stderr" ? "" : observed.output);
  let value: unknown = stripVTControlCharacters(raw).replaceAll("\r\n", "\n");
  if (check.field !== null) {
    const json = findJson(check.stream === "output" ? (observed.stdout ?? raw) : raw);
    if (json === undefined) return { holds: null, saw: "the output is not valid JSON" };
    value = fieldAt(json, check.field);
  }
  if (value === undefined) {
    return {
      holds: check.test === "exists" ? false : check.test === "empty" ? true : null,
      saw: "there is no such field",
    };
  }
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const saw = `it was ${JSON.stringify(truncate(text.trim(), 200))}`;
  if (!("patterns" in check)) return { holds: check.test === "exists" || isEmpty(value), saw };
  const printed = observed.unmask(text);
  const matches = (pattern: TextPattern): boolean => matchesText(check.test, pattern, printed, trial);
  return withinPatternLimit(() => ({
    holds: check.patterns[check.need === "all" ? "every" : "some"](matches),
    saw,
  }));
}

function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return value.trim() === "";
  return value === null || ((Array.isArray(value) || isRecord(value)) && Object.keys(value).length === 0);
}

function matchesText(
  test: "contains" | "equals" | "starts" | "ends",
  pattern: TextPattern,
  text: string,
  trial: TrialValues,
): boolean {
  const literal = escapeRegex(fillText(pattern.text, trial))
    .replace(/["“”]/g, '["“”]')
    .replace(/['‘’]/g, "['‘’]");
  const regex = fillText(pattern.text, trial, escapeRegex);
  const sources = { text: [literal], regex: [regex], either: [literal, regex] }[pattern.as];
  return sources.some((source) => {
    // ^ and $ mean a line's ends, as they do for grep.
    if (test === "contains") return new RegExp(source, `${pattern.flags.replace("m", "")}m`).test(text);
    return new RegExp(
      `${test === "ends" ? "" : "^"}(?:${source})${test === "starts" ? "" : "$"}`,
      pattern.flags,
    ).test(text.trim());
  });
}
