import { truncate } from "@/server/core/text/text";
import { DAY_MS } from "@/server/core/time";
import { hasText, invalid, isRule, type Line } from "./lines";
import type { Constraints } from "./markdown-workflow";
import { labelOf, readDurationMs, withoutBullet } from "./typed-text";

const MAX_DURATION_MS = 7 * DAY_MS;

const KINDS: { key: keyof Constraints; label: RegExp; example: string }[] = [
  {
    key: "pollIntervalMs",
    label: /^poll(?:ing)?[ _-]?(?:interval|every)/,
    example: '"Poll interval: 5s", up to 7 days',
  },
  {
    key: "timeoutMs",
    label: /^(?:time[ _-]?(?:out|limit)|max(?:imum)?[ _-]?(?:time|duration))/,
    example: '"Timeout: 90s", in ms, s, min or h, up to 7 days',
  },
  { key: "maxTurns", label: /^(?:max(?:imum|\.)?[ _-]?turns|turn[ _-]?limit)/, example: '"Max turns: 30"' },
  {
    key: "maxCostUsd",
    label: /^(?:max(?:imum|\.)?[ _-]?cost|cost[ _-]?(?:cap|limit)|budget)/,
    example: '"Max cost: $0.50"',
  },
];

export function readConstraints(lines: Line[]): { constraints: Constraints; warnings: string[] } {
  const constraints: Constraints = {
    timeoutMs: null,
    maxTurns: null,
    maxCostUsd: null,
    pollIntervalMs: null,
  };
  const warnings: string[] = [];
  for (const line of lines.filter((line) => hasText(line) && !isRule(line) && line.role !== "fence")) {
    const text = withoutBullet(line.text)
      .toLowerCase()
      .replace(/[*`"“”|]|__/g, " ")
      .replace(/\s+/g, " ")
      .trim();
    const kind = KINDS.find(({ label }) => label.test(text));
    if (!kind) {
      if (
        /^\S*(?:tim|turn|cost).*\d|(?:timeout|turns|\$).*\d|\d.*(?:timeout|turns)/.test(text.slice(0, 200))
      ) {
        throw invalid(
          line,
          `this constraint cannot be understood. These work: ${KINDS.map(({ example }) => example).join("; ")}.`,
        );
      }
      if (!/^(none|n a|\w+ value|)$/.test(labelOf(text))) {
        warnings.push(
          `Line ${line.number}: Muster does not enforce "${truncate(withoutBullet(line.text), 100)}".`,
        );
      }
      continue;
    }
    const amount = readAmount(kind.key, text.replace(kind.label, ""));
    if (amount === undefined) throw invalid(line, `write this constraint like ${kind.example}.`);
    if (constraints[kind.key] !== null) throw invalid(line, "this constraint is given twice. Remove one.");
    constraints[kind.key] = amount;
    if (kind.key === "timeoutMs" && amount !== null && amount < 1000 && !/m(?:illi)?s/.test(text)) {
      warnings.push(`Line ${line.number}: the timeout is ${amount} ms. For seconds, write "${amount}s".`);
    }
  }
  return { constraints, warnings };
}

/** Null for "none", and undefined for what cannot be read. */
function readAmount(key: keyof Constraints, rest: string): number | null | undefined {
  const [, unit, written = ""] =
    /^(?:[ _]?\(?(?:in )?(ms|milliseconds|s|secs?|seconds|min|minutes)\b\)?)?(.*)$/s.exec(rest) ?? [];
  const value = written
    .replace(/\([^()]*\)|\bper (?:run|trial)\b| [—–] (?=[a-z]).*|\.$/g, "")
    .replace(/^[\s:：=–—]*(?:- |of |is )?/, "")
    .trim();
  if (/^(none|no limit|unlimited|n\/a)$/.test(value)) return null;
  if (key === "maxTurns") return Number(/^(\d{1,6})(?: turns?)?$/.exec(value)?.[1]) || undefined;
  if (key === "maxCostUsd")
    return Number(/^(?:us)?(?:\$|usd)? ?(\d*\.?\d+) ?(?:\$|usd|dollars?)?$/.exec(value)?.[1]) || undefined;
  const durationMs = readDurationMs(value, unit);
  return durationMs && durationMs <= MAX_DURATION_MS ? durationMs : undefined;
}
