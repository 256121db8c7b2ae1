import type { ReactNode } from "react";
import { describeTokens, Elapsed, SpendBar, TallyBar, totalTokens } from "@/app/_runs/run-figures";
import { Stat, Stats } from "@/app/_ui/stat";
import { formatTokens, formatUsd } from "@/server/core/format";
import { isLive, type Tally } from "@/server/core/run-status";
import type { CallSummary, RunSummary } from "@/server/core/run-view";
import { count } from "@/server/core/text";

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
  const inStatus = (status: CallSummary["status"]): number =>
    calls.filter((call) => call.status === status).length;
  const answered = (
    <>
      of {tally.total.toLocaleString("en-US")} answered
      {tally.failed > 0 && <span className="text-danger">, {tally.failed} failed</span>}
      {tally.reused > 0 && `, ${tally.reused} reused`}
    </>
  );
  const cap = caps.maxCostUsd === null ? "with no cap" : `of ${formatUsd(caps.maxCostUsd)}`;
  return (
    <Stats>
      <Stat label="Agents" value={tally.answered.toLocaleString("en-US")} unit={answered}>
        <TallyBar tally={tally} />
      </Stat>
      <Stat label="Cost" value={formatUsd(usage.costUsd)} unit={usage.costUsd !== null && cap}>
        {usage.costUsd === null
          ? `A model has no price; ${formatUsd(caps.spentUsd)} ${cap} on the rest`
          : caps.maxCostUsd !== null && <SpendBar spentUsd={caps.spentUsd} capUsd={caps.maxCostUsd} />}
      </Stat>
      <Stat label="Tokens" value={formatTokens(totalTokens(usage))}>
        {describeTokens(usage)}
      </Stat>
      <Stat label="Elapsed" value={<Elapsed {...run} />}>
        {isLive(run.status)
          ? `${inStatus("running")} at work, ${inStatus("queued")} queued`
          : `${count(caps.agentsStarted, "agent")} started, of at most ${caps.maxAgents.toLocaleString("en-US")}`}
      </Stat>
    </Stats>
  );
}
