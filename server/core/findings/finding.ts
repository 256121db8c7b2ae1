import { z } from "zod";
import type { RunStatus } from "@/server/core/runs/run-status";
import { storedObject } from "@/server/core/stored";
import { count } from "@/server/core/text/text";
import { rankOf, SEVERITIES, type Severity } from "./severity";

export const findingCountsSchema = z.object({ total: z.number(), new: z.number(), fixed: z.number() });
/** As a run ended. `total` is all that its result holds, and `new` leaves out what was dismissed by then. */
export type FindingCounts = z.infer<typeof findingCountsSchema>;

/** What a script reported, under Muster's names. */
export const reportedSchema = storedObject({
  file: z.string(),
  line: z.number().nullable(),
  endLine: z.number().nullable(),
  severity: z.enum(SEVERITIES).nullable(),
  title: z.string(),
  description: z.string().nullable(),
  fix: z.string().nullable(),
  category: z.string().nullable(),
  /** Its other fields, as names and texts. */
  other: z.array(z.tuple([z.string(), z.string()])),
});
export type Reported = z.infer<typeof reportedSchema>;

export const FINDING_STATES = ["new", "open", "dismissed", "fixed"] as const;
export type FindingState = (typeof FINDING_STATES)[number];

export const STATE_WORDS: Record<FindingState, string> = {
  new: "New",
  open: "Still open",
  dismissed: "Dismissed",
  fixed: "Fixed",
};

export interface Finding extends Reported {
  /** Stays the same from run to run. */
  id: string;
  state: FindingState;
  /** The agent of this run that first said it, where that can be told. */
  agent: { id: string; label: string } | null;
  dismissal: { reason: string; by: string; at: string } | null;
}

export interface FindingsView {
  /** The worst first, and the fixed ones last. */
  findings: Finding[];
  previousRunId: string | null;
  /** Entries of the result's list that name no file, and so are no findings. */
  skipped: number;
  /** The project's place in its repository, such as `web/`. Empty at the root. */
  folder: string;
}

export const codeLinesSchema = storedObject({ firstLine: z.number(), lines: z.array(z.string()) });
export type CodeLines = z.infer<typeof codeLinesSchema>;

export const MAX_REASON_LENGTH = 1000;

export function isOpen({ state }: Pick<Finding, "state">): boolean {
  return state === "new" || state === "open";
}

export function placeOf({ file, line, endLine }: Pick<Reported, "file" | "line" | "endLine">): string {
  return line === null ? file : `${file}:${line}${endLine === null ? "" : `-${endLine}`}`;
}

export function byPlace(first: Reported, second: Reported): number {
  if (first.file !== second.file) return first.file < second.file ? -1 : 1;
  return (first.line ?? 0) - (second.line ?? 0);
}

export function bySeverity(first: Reported, second: Reported): number {
  return rankOf(second.severity) - rankOf(first.severity) || byPlace(first, second);
}

export function describeCounts({ total, new: fresh, fixed }: FindingCounts): string {
  return `${count(total, "finding")}: ${fresh.toLocaleString("en-US")} new, ${fixed.toLocaleString("en-US")} fixed`;
}

/** Why a run does not pass `--fail-on`, or null when it does. */
export function gateObjection(status: RunStatus, findings: Finding[], failOn: Severity): string | null {
  const severe = findings.filter((finding) => isOpen(finding) && rankOf(finding.severity) >= rankOf(failOn));
  if (severe.length > 0)
    return `${count(severe.length, "open finding is", "open findings are")} ${failOn} or worse.`;
  return status === "completed" ? null : "The run did not complete, so it may have missed findings.";
}
