import { NO_TOKENS, roundUsd, type Tokens } from "@/server/core/agents/usage";
import { MusterError } from "@/server/core/errors";
import { groupBy } from "@/server/core/group-by";
import { toCsv } from "@/server/core/text/csv";
import {
  type UsageFigures,
  usageFiguresSchema,
  type UsageKey,
  type UsageQuery,
  type UsageReport,
  type UsageRow,
} from "@/server/core/usage/usage-view";
import { loadModelCatalog } from "@/server/models/catalog";
import type { PriceList } from "@/server/models/prices";
import type { Context } from "@/server/platform/platform";
import { groupSpend } from "./read-spend";
import { readPersonNames, readProjectNames } from "./spender-names";

const COLUMNS = {
  person: "personId",
  workflow: "workflow",
  model: "model",
  project: "projectId",
  day: "day",
} as const satisfies Record<UsageKey, string>;
type Column = (typeof COLUMNS)[UsageKey];

/** Few enough to be billed at a model's lowest rate. */
const PROBE_TOKENS = 1000;

/** What can be added up. Whether a figure is unknown is settled only for a whole row. */
const NOTHING = {
  ...{ costUsd: 0, calls: 0, unpricedCalls: 0, unpricedLostCalls: 0 },
  ...NO_TOKENS,
  ...{ answers: 0, unpricedAnswers: 0, savedUsd: 0, cacheSavedUsd: 0, unpricedCacheTokens: 0 },
};
type Sums = typeof NOTHING;
type Part = Sums & Record<Column, string>;

/** Everything comes from the ledger, so the rows of any grouping add up to the same total. */
export async function readUsage(ctx: Context, query: UsageQuery): Promise<UsageReport> {
  const { by, since, until } = query;
  if (since !== undefined && until !== undefined && since > until)
    throw new MusterError("invalid-input", `since (${since}) is after until (${until}). Swap them.`);
  const parts = await readParts(ctx, query);
  const people = await readPersonNames(
    ctx.db,
    by.includes("person") ? parts.map((part) => part.personId) : [],
  );
  const projects = await readProjectNames(ctx.db);
  const keysOf = (part: Part, key: UsageKey): Partial<UsageRow> => {
    const value = part[COLUMNS[key]];
    if (key === "person") return { person: people.get(value) ?? null, personId: value || null };
    return key === "project"
      ? { project: projects.get(value) ?? null, projectId: value || null }
      : { [key]: value || null };
  };
  const rowsBy = (keys: UsageKey[]): UsageRow[] =>
    sumBy(parts, keys)
      .map((sum) => ({
        ...keys.reduce((row, key) => ({ ...row, ...keysOf(sum, key) }), {}),
        ...figuresOf(sum),
      }))
      .sort(byDayAndCost);
  return {
    by,
    total: figuresOf(parts.reduce<Sums>(add, { ...NOTHING })),
    rows: rowsBy(by),
    days: rowsBy(["day"]),
    unpriced: sumBy(parts, ["model"])
      .filter(({ unpricedCalls }) => unpricedCalls > 0)
      .map(({ model, unpricedCalls }) => ({ model: model || null, calls: unpricedCalls })),
  };
}

/** An unknown figure is an empty cell. */
export async function readUsageCsv(ctx: Context, query: UsageQuery): Promise<string> {
  const { by, rows } = await readUsage(ctx, query);
  const keys = by.flatMap((key) => (COLUMNS[key] === key ? [key] : [key, COLUMNS[key]]));
  const columns = [...keys, ...usageFiguresSchema.keyof().options];
  return toCsv([columns, ...rows.map((row) => columns.map((column) => row[column] ?? null))]);
}

/** Always by model and day too, which the savings of caching and the chart need. */
async function readParts(ctx: Context, { by, since, until, projectId }: UsageQuery): Promise<Part[]> {
  const columns = [...new Set<Column>([...by.map((key) => COLUMNS[key]), "model", "day"])];
  const where = { projectId, day: { gte: since, lte: until } };
  const figures = { answers: true, unpricedAnswers: true, savedUsd: true } as const;
  const [spends, savings] = await Promise.all([
    groupSpend(ctx.db, [...columns, "source"], where),
    ctx.db.saving.groupBy({ by: columns, where, _sum: figures }),
  ]);
  const cached = spends.filter((spend) => spend.cacheReadTokens + spend.cacheWriteTokens > 0);
  const prices = cached.length > 0 ? await loadModelCatalog(ctx) : null;
  const rates = new Map(
    Array.from(groupBy(cached, "model").keys(), (model) => [model, prices && cacheRatesOf(prices, model)]),
  );
  return [
    ...spends.map((spend) => {
      const { cacheReadTokens: read, cacheWriteTokens: written } = spend;
      const rate = rates.get(spend.model);
      return {
        ...{ ...NOTHING, ...spend },
        unpricedLostCalls: spend.source === "lost" ? spend.unpricedCalls : 0,
        cacheSavedUsd: rate ? read * rate.read + written * rate.written : 0,
        unpricedCacheTokens: rate ? 0 : read + written,
      };
    }),
    ...savings.map(({ _sum, ...keys }) => ({
      ...{ ...NOTHING, ...keys },
      answers: _sum.answers ?? 0,
      unpricedAnswers: _sum.unpricedAnswers ?? 0,
      savedUsd: _sum.savedUsd ?? 0,
    })),
  ];
}

/** What one cached token saves against plain input. A write often costs more, and so saves less than nothing. */
function cacheRatesOf(prices: PriceList, model: string): { read: number; written: number } | null {
  const costOf = (kind: keyof Tokens): number | null =>
    prices.costOf(model, { ...NO_TOKENS, [kind]: PROBE_TOKENS });
  const [plain, read, written] = [
    costOf("inputTokens"),
    costOf("cacheReadTokens"),
    costOf("cacheWriteTokens"),
  ];
  if (plain === null || read === null || written === null) return null;
  return { read: (plain - read) / PROBE_TOKENS, written: (plain - written) / PROBE_TOKENS };
}

function sumBy(parts: Part[], keys: UsageKey[]): Part[] {
  const sums = new Map<string, Part>();
  for (const part of parts) {
    const id = JSON.stringify(keys.map((key) => part[COLUMNS[key]]));
    const sum = sums.get(id);
    if (sum) add(sum, part);
    else sums.set(id, { ...part });
  }
  return [...sums.values()];
}

function add(sum: Sums, part: Sums): Sums {
  for (const name of Object.keys(NOTHING) as (keyof Sums)[]) sum[name] += part[name];
  return sum;
}

function figuresOf(sums: Sums): UsageFigures {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, calls, unpricedCalls } = sums;
  const pricedCostUsd = roundUsd(sums.costUsd);
  // As on a run's page, a call that got no reply, and may not have been billed, leaves a known cost known.
  const isUnknown = unpricedCalls > sums.unpricedLostCalls || (unpricedCalls > 0 && pricedCostUsd === 0);
  return {
    ...{ costUsd: isUnknown ? null : pricedCostUsd, pricedCostUsd },
    ...{ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, calls, unpricedCalls },
    reusedAnswers: sums.answers,
    reuseSavedUsd: sums.unpricedAnswers > 0 ? null : roundUsd(sums.savedUsd),
    cacheSavedUsd: sums.unpricedCacheTokens > 0 ? null : roundUsd(sums.cacheSavedUsd),
  };
}

function byDayAndCost(a: UsageRow, b: UsageRow): number {
  return (a.day ?? "").localeCompare(b.day ?? "") || b.pricedCostUsd - a.pricedCostUsd || b.calls - a.calls;
}
