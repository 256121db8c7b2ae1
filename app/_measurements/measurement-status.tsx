import { Flag } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import { Meter } from "@/app/_ui/meter";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";

type Progress = Pick<MeasurementSummary, "runs" | "plannedRuns" | "passed" | "failed" | "unverified">;

export function BaselineBadge(): ReactNode {
  return (
    <Badge tone="accent" icon={Flag}>
      Baseline
    </Badge>
  );
}

/** As in "5 of 20 trials: 3 passed, 2 failed". */
export function describeProgress({ runs, plannedRuns, passed, failed, unverified }: Progress): string {
  if (runs === 0) return `${count(plannedRuns, "trial")} planned`;
  const trials = runs < plannedRuns ? `${runs} of ${count(plannedRuns, "trial")}` : count(runs, "trial");
  return `${trials}: ${passed} passed, ${failed} failed${unverified > 0 ? `, ${unverified} unverified` : ""}`;
}

export function ProgressBar({ progress, className }: { progress: Progress; className?: string }): ReactNode {
  const parts = [
    { amount: progress.passed, className: "bg-success" },
    { amount: progress.failed, className: "bg-danger" },
    { amount: progress.unverified, className: "bg-warning" },
  ];
  const total = Math.max(progress.plannedRuns, progress.runs);
  return <Meter label={describeProgress(progress)} total={total} parts={parts} className={className} />;
}
