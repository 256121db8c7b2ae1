"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { compareHref } from "@/app/_measurements/links";
import { BeforeAfter } from "@/app/_optimizations/before-after";
import { RoundBadge } from "@/app/_optimizations/optimization-status";
import { BranchDiffView } from "@/app/_runs/branch-changes";
import { ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Disclosure } from "@/app/_ui/disclosure";
import { Fact, Facts } from "@/app/_ui/facts";
import { QueryState } from "@/app/_ui/query-state";
import { roundTitle } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail, RoundView } from "@/server/core/optimizations/optimization-view";
import { RejectFixButton } from "./reject-fix-button";

export function RoundRow({
  optimization,
  round,
}: {
  optimization: OptimizationDetail;
  round: RoundView;
}): ReactNode {
  const { before, after, fixerRunId, branch, pattern, cause, fix, reason } = round;
  const isCompared = before !== null && after !== null && before.runs > 0 && after.runs > 0;
  return (
    <li className="space-y-3 p-4">
      <div className="flex flex-wrap items-center gap-2">
        <h3 className="font-semibold">{roundTitle(round)}</h3>
        <RoundBadge round={round} />
        <div className="ml-auto flex flex-wrap gap-2">
          {fixerRunId && (
            <ButtonLink size="sm" href={`/runs/${fixerRunId}`} prefetch={false}>
              Fixer&apos;s run
            </ButtonLink>
          )}
          {isCompared && (
            <ButtonLink size="sm" href={compareHref(before.id, after.id)} prefetch={false}>
              Compare
            </ButtonLink>
          )}
          <RejectFixButton optimization={optimization} round={round} />
        </div>
      </div>
      {round.caution && <Callout tone="warning">{round.caution}</Callout>}
      <div className="grid items-start gap-x-10 gap-y-3 lg:grid-cols-[3fr_2fr]">
        <Facts>
          {pattern && (
            <Fact label="Failure">
              <span className="font-mono text-xs">{pattern}</span>
            </Fact>
          )}
          {cause && <Fact label="Cause">{cause}</Fact>}
          {fix && <Fact label={branch ? "Fix" : "Fixer"}>{fix}</Fact>}
          {reason && <Fact label="Result">{reason}</Fact>}
        </Facts>
        {isCompared && (
          <BeforeAfter
            sides={[
              ["Old", before],
              ["New", after],
            ]}
            options={optimization.options}
          />
        )}
      </div>
      {branch && (
        // The key opens it once the round is kept.
        <Disclosure key={String(round.kept)} summary="Proposed change" defaultOpen={round.kept}>
          <RoundDiff id={optimization.id} round={round} />
        </Disclosure>
      )}
    </li>
  );
}

function RoundDiff({ id, round }: { id: string; round: RoundView }): ReactNode {
  const query = useQuery(useTRPC().optimizations.diff.queryOptions({ id, round: round.number }));
  return <QueryState query={query}>{(diff) => diff && <BranchDiffView diff={diff} />}</QueryState>;
}
