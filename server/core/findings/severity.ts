/** In rising order. */
export const SEVERITIES = ["info", "low", "medium", "high", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

const OTHER_WORDS: Record<Severity, string[]> = {
  info: ["informational", "note", "nit", "nitpick", "suggestion", "p4"],
  low: ["minor", "p3"],
  medium: ["moderate", "warning", "warn", "p2"],
  high: ["major", "important", "error", "p1"],
  critical: ["blocker", "blocking", "p0"],
};

/** Null for a word that is on none of the scales that scripts use. */
export function readSeverity(text: string): Severity | null {
  const word = text.trim().toLowerCase();
  return SEVERITIES.find((severity) => severity === word || OTHER_WORDS[severity].includes(word)) ?? null;
}

/** A finding without a severity ranks as `info`. */
export function rankOf(severity: Severity | null): number {
  return SEVERITIES.indexOf(severity ?? "info");
}
