import {
  type Finding,
  type FindingsView,
  isOpen,
  placeOf,
  STATE_WORDS,
} from "@/server/core/findings/finding";
import type { Json } from "@/server/core/json";
import { describeStatus, describeTally } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { formatUsd } from "@/server/core/text/format";
import { markdownTable, markdownText } from "@/server/core/text/markdown-text";
import { count, fenced, truncate } from "@/server/core/text/text";
import { encodePath, pathInRepository } from "./findings-sarif";

/** Room for all but the rows. */
const FRAME_BYTES = 6000;
/** However many are open, this many of the fixed ones are named. */
const FIXED_ROWS = 10;

export interface RunReport {
  run: RunSummary;
  commit: string | null;
  view: FindingsView | null;
  result: Json;
}

export interface MarkdownOptions {
  /** Applied to each text that a script, a model or a person wrote. */
  mask?: (text: string) => string;
  /** For a place with little room. The least severe findings are left out first. */
  limits?: { bytes: number; textLength: number };
  /** Makes each place a link, when followed by a path. */
  filesUrl?: string;
}

export function runMarkdown({ run, commit, view, result }: RunReport, options: MarkdownOptions = {}): string {
  const { mask = String, limits } = options;
  const text = (given: string): string => markdownText(truncate(mask(given), limits?.textLength ?? Infinity));
  const facts = [
    commit && `Commit \`${commit.slice(0, 7)}\``,
    describeTally(run.agents),
    run.dryRun ? "a dry run on placeholder answers" : `cost ${markdownText(formatUsd(run.usage.costUsd))}`,
    run.url && `[open the run](${run.url})`,
  ];
  const sections = [
    `### ${text(run.workflow)}: ${view ? headline(run, view.findings) : describeStatus(run.status)}`,
    run.status !== "completed" && `> ${caution(run, text)}`,
    ...(view ? findingSections(view, text, options) : [resultBlock(result, options)]),
    facts.filter(Boolean).join(" · "),
  ];
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}

function headline({ status }: RunSummary, findings: Finding[]): string {
  const open = findings.filter(isOpen).length;
  const parts = (["new", "fixed", "dismissed"] as const).flatMap((state) => {
    const { length } = findings.filter((finding) => finding.state === state);
    return length === 0 ? [] : `${length.toLocaleString("en-US")} ${state}`;
  });
  const lead = open === 0 ? "no open findings" : count(open, "open finding");
  return `${status === "partial" ? "partial, with " : ""}${lead}${parts.length > 0 ? ` (${parts.join(", ")})` : ""}`;
}

function caution({ status, reason }: RunSummary, text: (given: string) => string): string {
  if (status === "partial")
    return `**Partial:** ${text(reason ?? "")}. It may have missed findings, and it calls none fixed.`;
  return `**This run has no result.** ${text(reason ?? `It is ${describeStatus(status)}.`)}`;
}

function findingSections(
  { findings, skipped, folder }: FindingsView,
  text: (given: string) => string,
  { limits, filesUrl, mask = String }: MarkdownOptions,
): string[] {
  const rowOf = (finding: Finding): string[] => {
    const { file, line, state, title, description, fix, dismissal } = finding;
    // Masked as a whole, the line in "token.ts:12" would pass for the value of a secret.
    const place = text(file) + placeOf({ ...finding, file: "" });
    const target = pathInRepository(folder, file);
    const isLinked =
      filesUrl && state !== "fixed" && mask(target) === target && !/^\/|(^|\/)\.\.\//.test(target);
    const notes = isOpen(finding)
      ? [description && text(description), fix && `Fix: ${text(fix)}`]
      : [dismissal && `Reason: ${text(dismissal.reason)}`];
    return [
      finding.severity ?? "unrated",
      isLinked ? `[${place}](${filesUrl}/${encodePath(target)}${line === null ? "" : `#L${line}`})` : place,
      [text(title), ...notes].filter(Boolean).join("<br>"),
    ];
  };
  const rows = new Map<Finding, string[]>();
  let room = (limits?.bytes ?? Infinity) - FRAME_BYTES;
  const firstFixed = findings.filter(({ state }) => state === "fixed").slice(0, FIXED_ROWS);
  for (const finding of new Set([...firstFixed, ...findings])) {
    const row = rowOf(finding);
    room -= Buffer.byteLength(`| ${row.join(" | ")} |\n`);
    if (room < 0) break;
    rows.set(finding, row);
  }

  const sections = (["new", "open", "fixed", "dismissed"] as const).flatMap((state) => {
    const all = findings.filter((finding) => finding.state === state);
    if (all.length === 0) return [];
    const shown = all.map((finding) => rows.get(finding)).filter((row) => row !== undefined);
    return [
      `#### ${STATE_WORDS[state]} (${all.length.toLocaleString("en-US")})`,
      shown.length === 0 ? "" : markdownTable(["Severity", "Where", "Finding"], shown),
      shown.length === all.length
        ? ""
        : `${count(all.length - shown.length, "more finding")} did not fit here.`,
    ];
  });
  const leftOut = `${count(skipped, "entry", "entries")} of the result named no file, and only the run has those.`;
  return [...sections, skipped === 0 ? "" : leftOut];
}

function resultBlock(result: Json, { mask = String, limits }: MarkdownOptions): string | null {
  if (result === null) return null;
  const whole = typeof result === "string" ? result : JSON.stringify(result, null, 2);
  // A character takes up to three bytes, and a text of backticks needs two fences as long as itself.
  const length = limits ? Math.floor((limits.bytes - FRAME_BYTES) / 3) : Infinity;
  const shown = truncate(mask(whole.slice(0, length * 2)), length);
  return fenced(shown, typeof result === "string" ? "text" : "json");
}
