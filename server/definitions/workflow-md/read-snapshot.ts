import {
  type Category,
  type CategoryCounts,
  countCategories,
  parseCategory,
} from "@/server/core/categories/category";
import { categorizeMessage } from "@/server/core/categories/categorize";
import { meanOf } from "@/server/core/statistics/rates";
import { invalid, isRule, type Line, readLines } from "./lines";
import { readHeading } from "./sections";
import { isTableLine, readTable, type Row } from "./tables";
import { labelOf, readDurationMs } from "./typed-text";

export interface SnapshotTrial {
  index: number;
  passed: boolean;
  durationMs: number | null;
  turns: number | null;
  costUsd: number | null;
  category: Category | null;
  error: string | null;
}

export interface Snapshot {
  workflow: string | null;
  /** YYYY-MM-DD */
  date: string | null;
  runs: number;
  passed: number;
  avgDurationMs: number | null;
  avgTurns: number | null;
  avgCostUsd: number | null;
  efficiency: number | null;
  categories: CategoryCounts;
  /** Empty when the snapshot has only its summary. */
  trials: SnapshotTrial[];
}

type Table = NonNullable<ReturnType<typeof readTable>>;
type Summary = (label: RegExp) => string;

/** Reads a snapshot of workflow-optimizer. A model wrote its summary, so figures come from the run rows where they can. */
export function readSnapshot(text: string): Snapshot {
  const { lines } = readLines(text);
  const tables = splitTables(lines);
  const find = (column: RegExp): Table | undefined =>
    tables.find(({ header }) => columnAt(header, column) >= 0);
  const metrics = find(/^metric$/)?.rows ?? [];
  const summary: Summary = (label) =>
    metrics.find(({ cells }) => label.test(labelOf(cells[0] ?? "")))?.cells[1] ?? "";
  const runTable = find(/^(success|result|status)$/);
  const trials = runTable?.rows.map((row, index) => readTrial(runTable.header, row, index + 1)) ?? [];
  const mean = (key: "durationMs" | "turns" | "costUsd"): number | null =>
    meanOf(trials.map((trial) => trial[key]));
  return {
    ...readTitle(lines),
    ...(trials.length > 0
      ? {
          runs: trials.length,
          passed: trials.filter((trial) => trial.passed).length,
          categories: countCategories(trials),
        }
      : {
          ...readCounts(summary, metrics[0]?.line),
          categories: readDistribution(find(/^count$/)?.rows ?? []),
        }),
    avgDurationMs: mean("durationMs") ?? readDurationMs(summary(/duration/), "s"),
    avgTurns: mean("turns") ?? readNumber(summary(/turns/)),
    avgCostUsd: mean("costUsd") ?? readNumber(summary(/^(avg|average) cost/)),
    efficiency: readShare(summary(/efficiency/)),
    trials,
  };
}

function splitTables(lines: Line[]): Table[] {
  const groups: Line[][] = [[]];
  for (const line of lines) {
    if (isTableLine(line)) groups.at(-1)?.push(line);
    else if (line.text.trim() && !isRule(line)) groups.push([]);
  }
  return groups.map(readTable).filter((table) => table !== null);
}

function columnAt(header: Row, label: RegExp): number {
  return header.cells.findIndex((cell) => label.test(labelOf(cell)));
}

function readTitle(lines: Line[]): Pick<Snapshot, "workflow" | "date"> {
  const title = lines.map(readHeading).find(Boolean)?.title.slice(0, 300) ?? "";
  const workflow = /^(?:snapshot|baseline)\s*:(.+?)(?:\s[–—-]+\s|[–—]|$)/i.exec(title)?.[1]?.trim() ?? null;
  return { workflow, date: title.match(/\d{4}-\d\d-\d\d/g)?.at(-1) ?? null };
}

function readTrial(header: Row, { line, cells }: Row, index: number): SnapshotTrial {
  const cell = (label: RegExp): string => (cells[columnAt(header, label)] ?? "").replace(/[*`]/g, "");
  const result = cell(/^(success|result|status)$/);
  const passed = /^\W*(pass|yes|true|ok|success)|^[✓✔✅]/iu.test(result);
  if (!passed && !/^\W*(fail|no\b|false)|^[✗✘❌]/iu.test(result))
    throw invalid(line, `"${result}" is neither PASS nor FAIL.`);
  const error =
    passed || /^(none|[-–—]?)$/i.test(cell(/^(error|category)/)) ? null : cell(/^(error|category)/);
  const named = parseCategory(error?.split(/[:(]/)[0] ?? "");
  return {
    index,
    passed,
    durationMs: readDurationMs(cell(/^duration/), columnAt(header, /^duration ms$/) >= 0 ? "ms" : "s"),
    turns: readNumber(cell(/^turns/)),
    costUsd: readNumber(cell(/^cost/)),
    category: passed ? null : (named ?? categorizeMessage(error ?? "").category),
    error,
  };
}

function readCounts(
  summary: Summary,
  line: Pick<Line, "number"> = { number: 1 },
): { runs: number; passed: number } {
  const runs = readNumber(summary(/^(total )?runs$/));
  const rate = readShare(summary(/^success rate$/));
  if (!runs || !Number.isInteger(runs) || rate === null) {
    throw invalid(
      line,
      "a snapshot needs a Run Details table, or a Metric table with Runs and Success Rate.",
    );
  }
  const passed = Math.round(rate * runs);
  if (Math.abs(passed / runs - rate) > 0.0051) {
    throw invalid(
      line,
      `${runs} runs cannot give ${summary(/^success rate$/)}. Correct one of them, or add the Run Details table.`,
    );
  }
  return { runs, passed };
}

function readDistribution(rows: Row[]): CategoryCounts {
  const counts: CategoryCounts = {};
  for (const { cells } of rows) {
    const category = parseCategory(cells[0] ?? "") ?? "UNKNOWN";
    const amount = readNumber(cells[1] ?? "");
    if (amount && labelOf(cells[0] ?? "") !== "total") counts[category] = (counts[category] ?? 0) + amount;
  }
  return counts;
}

function readNumber(text: string): number | null {
  const digits = /^[*$~\s]*(\d+(?:[.,]\d+)*)/.exec(text)?.[1];
  const amount = Number(digits?.replace(/(?<!^0),(?=\d{3}(?!\d))/g, "").replace(",", "."));
  return Number.isFinite(amount) ? amount : null;
}

function readShare(text: string): number | null {
  const [, passes, runs] = /^(\d+)\s*\/\s*(\d+)/.exec(text) ?? [];
  const amount = readNumber(text);
  if (amount === null) return null;
  const share = runs
    ? Number(passes) / Number(runs)
    : text.includes("%") || amount > 1
      ? amount / 100
      : amount;
  return share <= 1 ? share : null;
}
