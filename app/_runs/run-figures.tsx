"use client";

import type { ReactNode } from "react";
import { Meter } from "@/app/_ui/meter";
import { Stat } from "@/app/_ui/stat";
import { useNow } from "@/app/_ui/use-now";
import { formatDuration, formatTokens, formatUsd } from "@/server/core/text/format";
import { describeTally, type Tally } from "@/server/core/runs/run-status";
import type { CallSummary, RunSummary } from "@/server/core/runs/run-view";
import type { Tokens } from "@/server/core/agents/usage";

export function TallyBar({ tally, className }: { tally: Tally; className?: string }): ReactNode {
  const parts = [
    { amount: tally.answered, className: "bg-success" },
    { amount: tally.failed, className: "bg-danger" },
  ];
  return <Meter label={describeTally(tally)} total={tally.total} parts={parts} className={className} />;
}

export function AgentsStat({ tally }: { tally: Tally }): ReactNode {
  const answered = (
    <>
      of {tally.total.toLocaleString("en-US")} answered
      {tally.failed > 0 && <span className="text-danger">, {tally.failed} failed</span>}
      {tally.reused > 0 && `, ${tally.reused} reused`}
    </>
  );
  return (
    <Stat label="Agents" value={tally.answered.toLocaleString("en-US")} unit={answered}>
      <TallyBar tally={tally} />
    </Stat>
  );
}

export function TokensStat({ tokens }: { tokens: Tokens }): ReactNode {
  return (
    <Stat label="Tokens" value={formatTokens(totalTokens(tokens))}>
      {describeTokens(tokens)}
    </Stat>
  );
}

export function describeActivity(calls: CallSummary[]): string {
  const inStatus = (status: CallSummary["status"]): number =>
    calls.filter((call) => call.status === status).length;
  return `${inStatus("running")} at work, ${inStatus("queued")} queued`;
}

export function SpendBar(props: { spentUsd: number; capUsd: number; className?: string }): ReactNode {
  const { spentUsd, capUsd, className } = props;
  const parts = [{ amount: spentUsd, className: spentUsd >= 0.8 * capUsd ? "bg-warning" : "bg-primary" }];
  const label = `${formatUsd(spentUsd)} of ${formatUsd(capUsd)} spent`;
  return <Meter label={label} total={capUsd} parts={parts} className={className} />;
}

/** The time from a start to its end, counting up while there is no end. */
export function Elapsed({ startedAt, endedAt }: Pick<RunSummary, "startedAt" | "endedAt">): ReactNode {
  if (startedAt === null) return "–";
  if (endedAt === null) return <Stopwatch sinceMs={Date.parse(startedAt)} />;
  return formatDuration(Math.max(0, Date.parse(endedAt) - Date.parse(startedAt)));
}

function Stopwatch({ sinceMs }: { sinceMs: number }): ReactNode {
  return formatDuration(Math.max(1, Math.round((useNow() - sinceMs) / 1000)) * 1000);
}

export function totalTokens(tokens: Tokens): number {
  return tokens.inputTokens + tokens.outputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens;
}

export function describeTokens(tokens: Tokens): string {
  const parts = [`${formatTokens(tokens.inputTokens)} in`, `${formatTokens(tokens.outputTokens)} out`];
  if (tokens.cacheReadTokens > 0) parts.push(`${formatTokens(tokens.cacheReadTokens)} cache read`);
  if (tokens.cacheWriteTokens > 0) parts.push(`${formatTokens(tokens.cacheWriteTokens)} cache write`);
  return parts.join(" · ");
}
