import type { FailureCause, PauseCause } from "@/server/core/agents/agent-outcome";
import { truncate } from "@/server/core/text/text";
import { type Category, type CustomRule, parseCategory } from "./category";
import { CAUSE_RULES } from "./cause-rules";
import { FALLBACK_RULES } from "./fallback-rules";
import { guessCategory } from "./guess";
import { type MessageLine, readCauses } from "./message-words";
import type { Rule } from "./rule-phrases";
import { splitToolReport, type ToolReport } from "./tool-reports";

export interface Categorized {
  category: Category;
  /** The line or fact that decided it. */
  evidence: string;
  /** A finer name: the kind of failure, Muster's own cause, or the project's name for it. */
  detail: string | null;
  /** The built-in rules went by weak signs, or found none. */
  isUnsure: boolean;
}

/**
 * `script` is an error thrown by a workflow script. `criteria` is a finished task whose check was refuted, and
 * `judge` one that missed a judge's statement.
 */
export type TypedCause = FailureCause | PauseCause | "script" | "criteria" | "judge";

export interface Failure {
  message: string;
  /** The last `{"type":"failure"}` event that the workflow reported. */
  event?: { category?: string; message?: string } | null;
  cause?: TypedCause | null;
  /** What its agents' tools reported, the latest first. */
  toolReports?: ToolReport[];
  /** Why the judge refuted it. Its words are about the statement, so they never decide the category. */
  reason?: string;
}

/** Null where the cause alone does not say what would repair it, so that the message decides. */
const CATEGORY_OF_CAUSE: Record<TypedCause, Category | null> = {
  schema: "CONTENT",
  "empty-answer": "CONTENT",
  "leaked-call": "CONTENT",
  "cut-off": "CONTENT",
  refused: "CONTENT",
  "context-length": "CONTENT",
  "rate-limit": "RATE_LIMIT",
  quota: "RATE_LIMIT",
  "cost-cap": "RATE_LIMIT",
  "daily-cap": "RATE_LIMIT",
  "monthly-cap": "RATE_LIMIT",
  auth: "AUTH",
  "idle-timeout": "TIMEOUT",
  deadline: "TIMEOUT",
  "turn-limit": "TIMEOUT",
  circling: "TIMEOUT",
  "agent-cap": "TIMEOUT",
  isolation: "UNKNOWN",
  cancelled: "UNKNOWN",
  "unknown-model": "UNKNOWN",
  outage: null,
  provider: null,
  runtime: null,
  command: null,
  script: null,
  criteria: null,
  judge: null,
};

const MAX_EVIDENCE_LENGTH = 300;
/** A longer message has too many words for a guess, so only its most telling line is used. */
const GUESSED_LENGTH = 600;
const GUESS = "a guess from its words";
/** An answer about rate limits is no failure by rate limit, unless it tells of one. */
const ADMISSION =
  /\b(?:could ?n[o'’]t|can ?n[o'’]t|can['’]t|(?:was|were|did) ?n[o'’]t|unable|failed|failure|error|sorry|unfortunately|blocked|gave up)\b/i;

/** Categorizes by the built-in rules alone. */
export function categorizeMessage(message: string): Categorized {
  const causes = readCauses(message);
  for (const rules of [CAUSE_RULES, FALLBACK_RULES]) {
    for (const lines of causes) {
      const found = firstMatch(rules, lines);
      if (found) return found;
    }
  }
  const lines = causes.flat().filter(({ words }) => words);
  const telling =
    lines.findLast(({ words }) => /\b(error|fail\w*|fatal|exception)\b/.test(words)) ?? lines.at(-1);
  const whole = lines.map(({ words }) => words).join(" ");
  const guess = guessCategory(whole.length <= GUESSED_LENGTH ? whole : (telling?.words ?? "")) ?? "UNKNOWN";
  const evidence = asEvidence(telling?.original ?? "");
  return { category: guess, evidence, detail: guess === "UNKNOWN" ? null : GUESS, isUnsure: true };
}

function firstMatch(rules: Rule[], lines: MessageLine[]): Categorized | null {
  for (const { category, kind, pattern, context, isWeak = false } of rules) {
    const line = lines.findLast(({ words }) => pattern.test(words));
    if (line && (!context || lines.some(({ words }) => context.test(words)))) {
      return { category, evidence: asEvidence(line.original), detail: kind, isUnsure: isWeak };
    }
  }
  return null;
}

export interface CustomRules {
  rules: readonly CustomRule[];
  /** Gives the text that a rule matches: pass the platform's `searchSafely`. */
  search: (rule: CustomRule, text: string) => string | null;
}

type Decided = Categorized & { decidedBy: "event" | "cause" | "custom-rule" | "built-in-rule" | "tool" };

/**
 * Asks, in order: the workflow's own event, Muster's typed cause, the project's rules, and the built-in rules, first
 * of what the tools reported and then of the message. An agent that ran out of turns or time on a tool's error has
 * that error quoted in its message, and the error says more than the limit.
 */
export function categorizeFailure(failure: Failure, custom?: CustomRules): Decided {
  const { event, cause } = failure;
  const { message, quoted } = splitToolReport(failure.message);
  const reported = event?.message ?? "";
  const declared = parseCategory(event?.category ?? "");
  const sure = { isUnsure: false, detail: cause ?? null };
  if (declared)
    return { ...sure, category: declared, evidence: asEvidence(reported || message), decidedBy: "event" };

  const reports = [...quoted, ...(failure.toolReports ?? [])];
  const ownName = event?.category ? asEvidence(event.category) : cause;
  const byRule = (texts: string[]): Decided | null => firstCustomMatch(custom, texts, ownName ?? null);
  const told = reports.map(({ text }) => text);
  const typed = cause && CATEGORY_OF_CAUSE[cause];
  if (typed)
    return (
      byRule(told) ??
      categorizeReports(reports) ?? {
        ...sure,
        category: typed,
        evidence: asEvidence(message),
        decidedBy: "cause",
      }
    );

  const text = reported ? `${message}\n${reported}` : message;
  const decided = byRule([...told, text, failure.reason ?? ""]) ?? categorizeReports(reports);
  if (decided) return decided;
  const found = categorizeOutput(text, failure);
  // That a command failed says less than the kind of failure that its output shows.
  const detail = ownName === "command" ? (found.detail ?? ownName) : (ownName ?? found.detail);
  return { ...found, detail, decidedBy: "built-in-rule" };
}

function firstCustomMatch(
  custom: CustomRules | undefined,
  texts: string[],
  ownName: string | null,
): Decided | null {
  for (const text of texts.filter(Boolean)) {
    for (const rule of custom?.rules ?? []) {
      const matched = custom?.search(rule, text) ?? null;
      if (matched === null) continue;
      const detail = rule.detail ?? ownName;
      return {
        category: rule.category,
        evidence: asEvidence(matched),
        detail,
        isUnsure: false,
        decidedBy: "custom-rule",
      };
    }
  }
  return null;
}

/** The latest report that names its cause. */
function categorizeReports(reports: ToolReport[]): Decided | null {
  for (const { text, isIncidental } of reports) {
    const found = categorizeMessage(text);
    if (found.detail === null || (isIncidental && (found.isUnsure || found.category === "UNKNOWN"))) continue;
    return { ...found, decidedBy: "tool" };
  }
  return null;
}

/** An output that misses its criteria and shows no other cause is itself what is wrong. */
function categorizeOutput(text: string, { cause, reason = "" }: Failure): Categorized {
  const found = categorizeMessage(text);
  if (cause !== "criteria" && cause !== "judge") return found;
  const needsAdmission = cause === "judge" || found.detail === GUESS;
  const admitsFailure = ADMISSION.test(text);
  if (found.detail !== null && (!needsAdmission || ADMISSION.test(found.evidence))) return found;
  const evidence = cause === "judge" ? asEvidence(reason) : found.evidence;
  return { category: "CONTENT", evidence, detail: null, isUnsure: admitsFailure };
}

function asEvidence(text: string): string {
  return truncate(text.trim(), MAX_EVIDENCE_LENGTH);
}
