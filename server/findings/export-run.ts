import { MusterError } from "@/server/core/errors";
import type { Finding } from "@/server/core/findings/finding";
import { type ResultTable, tablesOf } from "@/server/core/findings/result-tables";
import type { Json } from "@/server/core/json";
import { describeStatus } from "@/server/core/runs/run-status";
import { opaqueFromStored } from "@/server/core/stored";
import { toCsv } from "@/server/core/text/csv";
import type { Platform } from "@/server/platform/platform";
import { findRun } from "@/server/runs/find-run";
import { readResultJson, summarizeRun } from "@/server/runs/read-run";
import { settingsOf } from "@/server/runs/run-settings";
import { findingsSarif } from "./findings-sarif";
import { readRunFindings } from "./read-findings";
import { runMarkdown, type RunReport } from "./run-markdown";

export const RUN_FORMATS = ["markdown", "csv", "sarif"] as const;
export type RunFormat = (typeof RUN_FORMATS)[number];

const COLUMNS = [
  "id",
  "state",
  "severity",
  "file",
  "line",
  "endLine",
  "title",
  "description",
  "fix",
  "category",
] as const;
const MAX_OTHER_COLUMNS = 100;

/** `table` names the array of objects to write as CSV. Without it, that is the findings, or else the first one. */
export async function exportRun(
  platform: Platform,
  { id, format, table }: { id: string; format: RunFormat; table?: string },
): Promise<string> {
  const report = await readRunReport(platform, id);
  const { run, view, result } = report;
  if (format === "markdown") return runMarkdown(report);
  // An empty file would read as a clean bill of health.
  if (run.status !== "completed" && run.status !== "partial")
    throw new MusterError(
      "conflict",
      `This run is ${describeStatus(run.status)}, so it has no result to write.`,
    );
  if (format === "sarif") return findingsSarif(run, view);
  if (view && table === undefined) return findingsCsv(view.findings);
  const { columns, rows } = chooseTable(tablesOf(result), table);
  return toCsv([columns, ...rows]);
}

export async function readRunReport(platform: Platform, id: string): Promise<RunReport> {
  const row = await findRun(platform.db, id);
  return {
    run: await summarizeRun(platform, row),
    commit: settingsOf(row).checkout?.commit ?? null,
    view: await readRunFindings(platform, { id }),
    result: await readResult(platform, id),
  };
}

export async function readResultTables(platform: Platform, { id }: { id: string }): Promise<ResultTable[]> {
  await findRun(platform.db, id);
  return tablesOf(await readResult(platform, id));
}

async function readResult(platform: Platform, id: string): Promise<Json> {
  return opaqueFromStored((await readResultJson(platform, id)) ?? "null");
}

function chooseTable(tables: ResultTable[], name: string | undefined): ResultTable {
  const table = tables.find((each) => name === undefined || each.name === name);
  if (table) return table;
  const names = tables.map((each) => each.name).join(", ");
  throw new MusterError(
    "invalid-input",
    names === ""
      ? "This run's result holds no array of objects, so there is no table to write. Read it with --json."
      : `This run's result has no table "${name ?? ""}". It has: ${names}.`,
  );
}

/** Fixed findings are left out, so that there is a row for each that the run reported. */
function findingsCsv(all: Finding[]): string {
  const findings = all.filter(({ state }) => state !== "fixed");
  const own = [...COLUMNS, "agent", "dismissalReason"];
  const others = [...new Set(findings.flatMap(({ other }) => other.map(([name]) => name)))].slice(
    0,
    MAX_OTHER_COLUMNS,
  );
  const rows = findings.map((finding) => {
    const other = new Map(finding.other);
    return [
      ...COLUMNS.map((column) => finding[column]),
      ...[finding.agent?.label ?? null, finding.dismissal?.reason ?? null],
      ...others.map((name) => other.get(name) ?? null),
    ];
  });
  return toCsv([
    [...own, ...others.map((name) => (own.includes(name) ? `reported ${name}` : name))],
    ...rows,
  ]);
}
