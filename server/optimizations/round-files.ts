import fs from "node:fs/promises";
import path from "node:path";
import { comparisonRows, formatPValue } from "@/server/core/measurements/measurement-text";
import { roundResult, UNPROVEN } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail, RoundView } from "@/server/core/optimizations/optimization-view";
import { fenced } from "@/server/core/text/text";
import { compareMeasurements } from "@/server/measurements/compare-measurements";
import { asText } from "@/server/measurements/export-measurement";
import { resultsFolder, writeWorkflowFile } from "@/server/measurements/result-files";
import { unlessMissing } from "@/server/platform/paths";
import { asSystem, type Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { findRounds, type OptimizationRow } from "./find-optimization";
import { readRoundDiff, toOptimizationDetail } from "./read-optimization";

export const CATALOG_FILE = "failure-catalog.md";

const ENTRY_LINE = /^- \*\*(?:Pattern|Root cause|Fix applied|Date|Evidence|Caution):\*\* .*\r?\n/gm;

/** Writes the report of each decided round, or of one, and brings the catalog in line with what is kept. It can be repeated. */
export async function writeRoundFiles(
  platform: Platform,
  row: OptimizationRow,
  only?: number,
): Promise<void> {
  const view = await toOptimizationDetail(platform, row);
  for (const { number, iteration, endedAt } of await findRounds(platform.db, row.id)) {
    const round = view.rounds[number - 1];
    if (!round || endedAt === null || number !== (only ?? number)) continue;
    const date = endedAt.toISOString().slice(0, 10);
    const report = await roundReport(platform, view, round, `# Iteration ${iteration} — ${date}`);
    await writeWorkflowFile(platform, row, path.join("iterations", `iter-${iteration}.md`), report);
    if (round.kept && round.category) await addToCatalog(platform, view, round, date);
    if (round.rejectedBy !== null) await removeFromCatalog(platform, view, round);
  }
}

async function roundReport(
  platform: Platform,
  view: OptimizationDetail,
  round: RoundView,
  title: string,
): Promise<string> {
  const diff = await readRoundDiff(platform, { id: view.id, round: round.number });
  return `${[
    title,
    `Round ${round.number} of [${view.id}](${view.url}): **${roundResult(round)}**. ${asText(round.reason ?? "")}`,
    view.unproven && UNPROVEN,
    "## Changes Made",
    bullets({
      Target: round.category ?? view.options.metric,
      "Root cause": round.cause,
      Fix: round.fix,
      Caution: round.caution,
      Branch: round.branch,
    }),
    diff ? fenced(diff.patch.trimEnd(), "diff") : "No file changed.",
    ...(await resultSections(platform, round)),
  ]
    .filter(Boolean)
    .join("\n\n")}\n`;
}

async function resultSections(platform: Platform, { before, after }: RoundView): Promise<string[]> {
  if (!before?.runs || !after?.runs) return ["## Results", "No trials compared it with the version before."];
  const comparison = await compareMeasurements(asSystem(platform), {
    beforeId: before.id,
    afterId: after.id,
  });
  const rows = comparisonRows(comparison);
  const figures = rows.slice(0, rows.length - comparison.categories.length);
  const shifts = comparison.categories.map(({ category, before, after, delta }) => [
    category,
    before,
    after,
    delta,
  ]);
  return [
    "## Results",
    table("Metric", [["Runs", before.runs, after.runs, after.runs - before.runs], ...figures]),
    `Fisher's exact test on the success rate, one-sided: ${formatPValue(comparison.pValue)}.`,
    "## Failure Distribution",
    table("Category", shifts),
  ];
}

/** People edit this file too, so an entry is added to whatever it holds. */
async function addToCatalog(
  platform: Platform,
  view: OptimizationDetail,
  round: RoundView,
  date: string,
): Promise<void> {
  const earlier = (await readCatalogFile(platform, view)) ?? `# Failure Catalog: ${asText(view.workflow)}`;
  const source = sourceLine(view, round);
  if (earlier.includes(source)) return;
  const entry = bullets({
    Pattern: round.pattern,
    "Root cause": round.cause ?? "Not stated",
    "Fix applied": round.fix ?? "Not stated",
    Date: date,
    Evidence: round.reason,
    Caution: round.caution,
  });
  const text = `${earlier.trimEnd()}\n\n## ${round.category ?? ""}\n\n${entry}\n${source}\n`;
  await writeWorkflowFile(platform, view, CATALOG_FILE, text);
}

/** Takes out the lines that Muster wrote. A note that a person added to the entry stays, with its heading. */
async function removeFromCatalog(
  platform: Platform,
  view: OptimizationDetail,
  round: RoundView,
): Promise<void> {
  const source = sourceLine(view, round);
  const sections = (await readCatalogFile(platform, view))?.split(/^(?=## )/m) ?? [];
  if (!sections.some((section) => section.includes(source))) return;
  const rest = sections.map((section) => {
    const at = section.indexOf(source);
    if (at < 0) return section;
    // Only the entry that ends in this line goes: someone may have gathered several under one heading.
    const start = section.slice(0, at).lastIndexOf("- **Source:**") + 1;
    const own = section.slice(start, at).replace(ENTRY_LINE, "");
    const left = section.slice(0, start) + own + section.slice(at + source.length).replace(/^\r?\n/, "");
    return /^## .*\s*$/.test(left) ? "" : left;
  });
  await writeWorkflowFile(platform, view, CATALOG_FILE, `${rest.join("").trimEnd()}\n`);
}

async function readCatalogFile(platform: Platform, view: OptimizationDetail): Promise<string | undefined> {
  const directory = await projectDirectory(platform, await findProject(platform.db, view.projectId));
  const file = path.join(resultsFolder(directory, view.workflow), CATALOG_FILE);
  return (await unlessMissing(fs.readFile(file, "utf8"))) ?? undefined;
}

function sourceLine({ id }: OptimizationDetail, { number }: RoundView): string {
  return `- **Source:** round ${number} of \`${id}\``;
}

function bullets(facts: Record<string, string | null>): string {
  // An underscore inside a word is no emphasis, and names such as RATE_LIMIT are searched for.
  const plain = (text: string): string => asText(text).replace(/(?<=[a-z0-9])\\_(?=[a-z0-9])/gi, "_");
  return Object.entries(facts)
    .flatMap(([label, text]) => (text ? `- **${label}:** ${plain(text)}` : []))
    .join("\n");
}

function table(heading: string, rows: (string | number)[][]): string {
  return [[heading, "Before", "After", "Delta"], Array<string>(4).fill("---"), ...rows]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}
