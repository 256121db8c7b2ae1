import type { ReactNode } from "react";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { describeLeftOut, describeSavings } from "@/server/core/tuning/search-text";
import { PhaseModelList } from "./phase-model-list";

/** The proven models with what they save, and what limits the search. */
export function SearchFindings({ optimization }: { optimization: OptimizationDetail }): ReactNode {
  const { phaseModels, search, stale } = optimization;
  if (!search) return null;
  return (
    <>
      {stale && (
        <Callout tone="warning" title="The proof is stale">
          {stale}
        </Callout>
      )}
      {phaseModels && (
        <Card role="group" aria-label="Proven models" className="flex flex-wrap gap-x-12 gap-y-3 px-4 py-3">
          <PhaseModelList phaseModels={phaseModels} />
          <p className="min-w-0 flex-1 basis-64">
            {search.savings
              ? describeSavings(search.savings)
              : "The present choice has no known cost, so the saving is unknown."}
          </p>
        </Card>
      )}
      {search.leftOut.map((entry) => (
        <Callout key={entry.model} tone="warning">
          {describeLeftOut(entry)}
        </Callout>
      ))}
    </>
  );
}
