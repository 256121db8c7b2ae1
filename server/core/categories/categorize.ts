import type { FailureCause, PauseCause } from "@/server/core/agents/agent-outcome";
import { truncate } from "@/server/core/text/text";
import { type Category, type CustomRule, parseCategory } from "./category";
import { CAUSE_RULES } from "./cause-rules";
import { FALLBACK_RULES } from "./fallback-rules";
import { type MessageLine, readCauses } from "./message-words";
import type { Rule } from "./rule-phrases";

export interface Categorized {
  category: Category;
  /** The line or fact that decided it. */
  evidence: string;
  /** A finer name: the kind of failure, Muster's own cause, or the project's name for it. */
  detail: string | null;
}

/** `script` is an error thrown by a workflow script; `criteria` is a finished task whose check was refuted. */
export type TypedCause = FailureCause | PauseCause | "script" | "criteria";

export interface Failure {
  message: string;
  /** The last `{"type":"failure"}` event that the workflow reported. */
  event?: { category?: string; message?: string } | null;
  cause?: TypedCause | null;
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
};

const MAX_EVIDENCE_LENGTH = 300;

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
  return { category: "UNKNOWN", evidence: asEvidence(telling?.original ?? ""), detail: null };
}

function firstMatch(rules: Rule[], lines: MessageLine[]): Categorized | null {
  for (const { category, kind, pattern, context } of rules) {
    const line = lines.findLast(({ words }) => pattern.test(words));
    if (line && (!context || lines.some(({ words }) => context.test(words)))) {
      return { category, evidence: asEvidence(line.original), detail: kind };
    }
  }
  return null;
}

export interface CustomRules {
  rules: readonly CustomRule[];
  /** Gives the text that a rule matches: pass the platform's `searchSafely`. */
  search: (rule: CustomRule, text: string) => string | null;
}

/** Asks, in order: the workflow's own event, Muster's typed cause, the project's rules, the built-in rules. */
export function categorizeFailure(
  { message, event, cause }: Failure,
  custom?: CustomRules,
): Categorized & { decidedBy: "event" | "cause" | "custom-rule" | "built-in-rule" } {
  const reported = event?.message ?? "";
  const declared = parseCategory(event?.category ?? "");
  if (declared)
    return {
      category: declared,
      evidence: asEvidence(reported || message),
      detail: cause ?? null,
      decidedBy: "event",
    };
  const typed = cause && CATEGORY_OF_CAUSE[cause];
  if (typed) return { category: typed, evidence: asEvidence(message), detail: cause, decidedBy: "cause" };

  const text = reported ? `${message}\n${reported}` : message;
  const ownName = event?.category ? asEvidence(event.category) : cause;
  for (const rule of custom?.rules ?? []) {
    const matched = custom?.search(rule, text) ?? null;
    if (matched === null) continue;
    return {
      category: rule.category,
      evidence: asEvidence(matched),
      detail: rule.detail ?? ownName ?? null,
      decidedBy: "custom-rule",
    };
  }
  const found = categorizeMessage(text);
  // An output that shows no other cause and misses its criteria has failed a text assertion.
  const category = cause === "criteria" && found.detail === null ? "CONTENT" : found.category;
  // That a command failed says less than the kind of failure that its output shows.
  const detail = ownName === "command" ? (found.detail ?? ownName) : (ownName ?? found.detail);
  return { category, evidence: found.evidence, detail, decidedBy: "built-in-rule" };
}

function asEvidence(text: string): string {
  return truncate(text.trim(), MAX_EVIDENCE_LENGTH);
}
