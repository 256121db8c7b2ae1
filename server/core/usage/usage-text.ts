import { formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import type { UsageFigures, UsageKey, UsageReport, UsageRow } from "./usage-view";

const WITHOUT: Record<UsageKey, string> = {
  person: "(unknown)",
  workflow: "(chats and other)",
  model: "(no model named)",
  project: "(removed project)",
  day: "",
};

export function labelOf(row: UsageRow, key: UsageKey): string {
  if (key === "project" && row.projectId === null) return "(tests of models)";
  return row[key] ?? WITHOUT[key];
}

export function describeUsageCost({ costUsd, pricedCostUsd }: UsageFigures): string {
  return costUsd === null && pricedCostUsd > 0 ? `${formatUsd(pricedCostUsd)} + unknown` : formatUsd(costUsd);
}

/** Null when everything has a price. */
export function describeUnpriced({ unpriced }: UsageReport): string | null {
  if (unpriced.length === 0) return null;
  const parts = unpriced.map(
    ({ model, calls }) => `${count(calls, "call")} ${model === null ? "with no model named" : `of ${model}`}`,
  );
  return `No cost is known for ${parts.join(", ")}. Totals, caps and budgets leave those out.`;
}
