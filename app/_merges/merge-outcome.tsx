import { Ban, CircleCheck, CircleDashed, CircleX, GitCompareArrows, type LucideIcon } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import { Callout } from "@/app/_ui/callout";
import { Disclosure } from "@/app/_ui/disclosure";
import { LongText } from "@/app/_ui/long-text";
import type { Tone } from "@/app/_ui/tone";
import { STATUS_LOOKS } from "@/app/_work/status-badge";
import { OutageNotice } from "@/app/_work/work-notices";
import { OUTCOME_WORDS } from "@/server/core/merges/merge-text";
import type { ChangeOutcome, MergedChange, MergeView } from "@/server/core/merges/merge-view";

const OUTCOME_LOOKS: Record<ChangeOutcome, { tone: Tone; icon: LucideIcon }> = {
  merged: { tone: "success", icon: CircleCheck },
  conflict: { tone: "warning", icon: GitCompareArrows },
  rejected: { tone: "danger", icon: CircleX },
  unavailable: { tone: "warning", icon: CircleDashed },
  excluded: { tone: "neutral", icon: Ban },
};

/** What it is doing or waiting for, or how it ended. */
export function MergeNotice({ merge, isStale }: { merge: MergeView; isStale: boolean }): ReactNode {
  const { status, reason, activity, missingWorker, check, branch } = merge;
  return (
    <>
      <OutageNotice isStale={isStale} missingWorker={missingWorker} />
      {status === "running" && !missingWorker && <Callout>{activity ?? "Merging"}…</Callout>}
      {reason && (
        <Callout tone={STATUS_LOOKS[status].tone}>
          <p className="font-medium whitespace-pre-line">{reason}</p>
          {branch !== null && (
            <p>{check === null ? "No check was run on the result." : "The result passes the check."}</p>
          )}
        </Callout>
      )}
      {merge.baseOutput && <LongText text={merge.baseOutput} format="code" />}
    </>
  );
}

export function OutcomeList({ label, changes }: { label: string; changes: MergedChange[] }): ReactNode {
  return (
    <ul aria-label={label} className="divide-y rounded-lg border bg-surface">
      {changes.map(({ label, branch, outcome, note, runId, output }) => (
        <li key={branch} className="flex items-start gap-3 px-4 py-2">
          <div className="min-w-0 flex-1 wrap-anywhere">
            <p className="font-medium">{label}</p>
            {note && (
              <p className="whitespace-pre-line text-fg-muted">
                {note}{" "}
                {runId && (
                  <Link href={`/runs/${runId}?tab=agents`} prefetch={false} className="link">
                    Open the {outcome === "rejected" ? "check" : "resolver"}
                  </Link>
                )}
              </p>
            )}
            {output && (
              <Disclosure summary="The end of its output">
                <LongText text={output} format="code" />
              </Disclosure>
            )}
          </div>
          {outcome && <Badge {...OUTCOME_LOOKS[outcome]}>{OUTCOME_WORDS[outcome]}</Badge>}
        </li>
      ))}
    </ul>
  );
}
