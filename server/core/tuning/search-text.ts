/** Model searches as people read them, the same in the terminal, the dashboard and reports. */
import { formatRate } from "@/server/core/measurements/measurement-text";
import { formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import type { PricedModel, SearchSpace } from "./search-history";
import type { CombinationStatus } from "./search-rules";
import type { Savings, SearchPoint, SearchView } from "./search-view";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";

const COMBINATION_TITLES: Record<CombinationStatus, string> = {
  screening: "Screened",
  "ruled-out": "Ruled out",
  proving: "Proof unfinished",
  unproven: "Failed its proof",
  proven: "Proven",
};

export function describePoint({ isPresent, status }: SearchPoint): string {
  return [
    isPresent && "Present choice",
    status && (!isPresent || status === "proven") && COMBINATION_TITLES[status],
  ]
    .filter(Boolean)
    .join(", ");
}

export function describePhaseModels(phaseModels: Record<string, string>): string {
  return Object.entries(phaseModels)
    .map(([phase, model]) => `${phase}: ${model}`)
    .join(", ");
}

export function describeSpace({ phases, models }: SearchSpace): string {
  const combinations = count(models.length ** phases.length, "combination");
  return `${combinations} for ${phases.join(", ")}, from the cheapest up. Those whose models fail in a phase are passed over.`;
}

export function describePricedModel({ name, price }: PricedModel): string {
  return `${name} (${formatUsd(price.inputTokens)} in, ${formatUsd(price.outputTokens)} out, per million tokens)`;
}

export function describeSavings({ perRunUsd, presentUsd, paybackRuns }: Savings): string {
  if (perRunUsd < 0) return `A run would cost ${formatUsd(-perRunUsd)} more than with the present choice.`;
  if (paybackRuns === null) return "It costs the same as the present choice, so a run would save nothing.";
  return `A run would save ${formatUsd(perRunUsd)}, or ${formatRate(perRunUsd / presentUsd)}, so the search pays for itself after ${count(paybackRuns, "run")}.`;
}

export function describeLeftOut({ model, reason }: SearchView["leftOut"][number]): string {
  return `${model} could not be reached, and was left out. ${reason}`.trim();
}

export function describeStale(stale: string): string {
  return `The workflow's default models are stale. ${stale} Search again with "Find cheaper models" or "muster optimize --models".`;
}

/** What a search found, in sentences. */
export function describeFindings({ phaseModels, search, stale }: OptimizationDetail): string[] {
  return [
    phaseModels && `Proven: ${describePhaseModels(phaseModels)}.`,
    search?.savings && describeSavings(search.savings),
    stale && `The proof is stale. ${stale}`,
    ...(search?.leftOut.map(describeLeftOut) ?? []),
  ].filter((line) => typeof line === "string");
}
