import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleDollarSign,
  CircleStop,
  Eye,
  Flag,
  GitMerge,
  Hand,
  LoaderCircle,
  type LucideIcon,
  Minus,
  Repeat,
  Undo2,
} from "lucide-react";
import type { ReactNode } from "react";
import { StatusBadge } from "@/app/_work/status-badge";
import { Badge } from "@/app/_ui/badge";
import { Callout } from "@/app/_ui/callout";
import type { Tone } from "@/app/_ui/tone";
import { OutageNotice } from "@/app/_work/work-notices";
import type { OptimizationOutcome } from "@/server/core/optimizations/optimization-rules";
import {
  OUTCOME_CLAIMS,
  outcomeTitle,
  roundResult,
  type RoundResult,
  UNPROVEN,
} from "@/server/core/optimizations/optimization-text";
import type {
  OptimizationDetail,
  OptimizationSummary,
  RoundView,
} from "@/server/core/optimizations/optimization-view";

interface Look {
  tone: Tone;
  icon: LucideIcon;
}

/** Only a confirmed target is green. */
const OUTCOME_LOOKS: Record<OptimizationOutcome, Look> = {
  "target-confirmed": { tone: "success", icon: CircleCheck },
  "target-observed": { tone: "info", icon: Eye },
  stagnated: { tone: "warning", icon: Minus },
  "max-iterations": { tone: "warning", icon: Repeat },
  "needs-human": { tone: "warning", icon: Hand },
  budget: { tone: "warning", icon: CircleDollarSign },
  stopped: { tone: "neutral", icon: CircleStop },
  "baseline-only": { tone: "neutral", icon: Flag },
};

const ROUND_LOOKS: Record<RoundResult, Look & { label: string }> = {
  "under way": { label: "Under way", tone: "info", icon: LoaderCircle },
  kept: { label: "Kept", tone: "success", icon: CircleCheck },
  reverted: { label: "Reverted", tone: "neutral", icon: Undo2 },
  rejected: { label: "Rejected", tone: "danger", icon: Ban },
  "no change": { label: "No change", tone: "neutral", icon: Minus },
};

export function OptimizationBadges({ optimization }: { optimization: OptimizationSummary }): ReactNode {
  const { status, outcome, unproven, adoptedBy } = optimization;
  return (
    <span className="inline-flex flex-wrap items-center gap-1.5">
      {outcome === null ? (
        <StatusBadge status={status} />
      ) : (
        <Badge {...OUTCOME_LOOKS[outcome]}>{outcomeTitle(outcome, optimization.options)}</Badge>
      )}
      {unproven && <UnprovenBadge />}
      {adoptedBy !== null && (
        <Badge tone="accent" icon={GitMerge}>
          Adopted
        </Badge>
      )}
    </span>
  );
}

export function UnprovenBadge(): ReactNode {
  return (
    <Badge tone="warning" icon={CircleDashed}>
      Unproven
    </Badge>
  );
}

export function RoundBadge({ round }: { round: RoundView }): ReactNode {
  const { label, ...look } = ROUND_LOOKS[roundResult(round)];
  return (
    <Badge {...look} spin={round.verdict === null}>
      {label}
    </Badge>
  );
}

/** What it is doing or waiting for, or why it ended and how much that shows. */
export function OptimizationNotice(props: { optimization: OptimizationDetail; isStale: boolean }): ReactNode {
  const { outcome, reason, activity, missingWorker, unproven, branch } = props.optimization;
  const claim = unproven && branch !== null ? UNPROVEN : outcome && OUTCOME_CLAIMS[outcome];
  return (
    <>
      <OutageNotice isStale={props.isStale} missingWorker={missingWorker} />
      {activity && !missingWorker && <Callout>{activity}…</Callout>}
      {reason && (
        <Callout {...(outcome ? OUTCOME_LOOKS[outcome] : { tone: "neutral" })}>
          <p className="font-medium whitespace-pre-line">{reason}</p>
          {claim && <p>{claim}</p>}
        </Callout>
      )}
    </>
  );
}
