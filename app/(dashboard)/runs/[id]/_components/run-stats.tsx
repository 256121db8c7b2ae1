import type { ReactNode } from "react";
import { AgentsStat, describeActivity, Elapsed, SpendBar, TokensStat } from "@/app/_runs/run-figures";
import { Stat, Stats } from "@/app/_ui/stat";
import { formatUsd } from "@/server/core/text/format";
import { describePossiblyBilled } from "@/server/core/runs/possibly-billed";
import { isLive, type Tally } from "@/server/core/runs/run-status";
import type { CallSummary, RunSummary } from "@/server/core/runs/run-view";
import { describeSavings } from "@/server/core/runs/savings";
import { count } from "@/server/core/text/text";

export function RunStats({
  run,
  calls,
  tally,
}: {
  run: RunSummary;
  calls: CallSummary[];
  tally: Tally;
}): ReactNode {
  const { usage, caps } = run;
  const cap = caps.maxCostUsd === null ? "with no cap" : `of ${formatUsd(caps.maxCostUsd)}`;
  const stats = (
    <Stats>
      <AgentsStat tally={tally} />
      <Stat label="Cost" value={formatUsd(usage.costUsd)} unit={usage.costUsd !== null && cap}>
        {usage.costUsd === null
          ? `A model has no price; ${formatUsd(caps.spentUsd)} ${cap} on the rest`
          : caps.maxCostUsd !== null && <SpendBar spentUsd={caps.spentUsd} capUsd={caps.maxCostUsd} />}
      </Stat>
      <TokensStat tokens={usage} />
      <Stat label="Elapsed" value={<Elapsed {...run} />}>
        {isLive(run.status)
          ? describeActivity(calls)
          : `${count(caps.agentsStarted, "agent")} started, of at most ${caps.maxAgents.toLocaleString("en-US")}`}
      </Stat>
    </Stats>
  );
  const notes = [
    run.attempt > 1 &&
      `Cost, tokens and agents started add up over all ${run.attempt} attempts. The count of answered agents is for one attempt.`,
    describeSavings(run.savedUsd),
    run.possiblyBilled && describePossiblyBilled(run.possiblyBilled),
  ].filter(Boolean);
  if (notes.length === 0) return stats;
  return (
    <div className="flex flex-col gap-2">
      {stats}
      <p className="text-xs text-fg-subtle">{notes.join(" ")}</p>
    </div>
  );
}
