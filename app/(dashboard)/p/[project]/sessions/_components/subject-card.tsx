import { FileText } from "lucide-react";
import type { ComponentType, ReactNode } from "react";
import { MeasurementCard } from "@/app/_measurements/measurement-card";
import { MergeCard } from "@/app/_merges/merge-card";
import { OptimizationCard } from "@/app/_optimizations/optimization-card";
import { RunCard } from "@/app/_runs/run-card";
import { Code } from "@/app/_ui/code-block";
import { Disclosure } from "@/app/_ui/disclosure";
import { LongText } from "@/app/_ui/long-text";
import { RelativeTime } from "@/app/_ui/relative-time";
import type { Entry } from "@/server/core/sessions/session-view";
import { kindOf, type WorkKind } from "@/server/core/work/work-kind";

const CARDS: Record<WorkKind, ComponentType<{ id: string }>> = {
  run: RunCard,
  measurement: MeasurementCard,
  optimization: OptimizationCard,
  merge: MergeCard,
};

/** The card of what a session has proposed. */
export function SubjectCard({ subjectId }: { subjectId: string }): ReactNode {
  const kind = kindOf(subjectId);
  if (kind === null) {
    return (
      <p className="text-fg-muted">
        Proposed <Code>{subjectId}</Code>
      </p>
    );
  }
  const KindCard = CARDS[kind];
  return <KindCard id={subjectId} />;
}

/** A report opens with its outcome and its cost. The rest is what the agent was given to work with. */
export function ReportCard({ report }: { report: Extract<Entry, { type: "report" }> }): ReactNode {
  const [opening = "", ...rest] = report.text.split("\n\n");
  const [outcome, ...figures] = opening.split("\n");
  return (
    <div
      role="group"
      aria-label="Report"
      data-fold
      className="mt-1 rounded-lg border bg-subtle px-4 pt-3 pb-2 wrap-anywhere"
    >
      <p className="mb-1 flex items-center gap-1.5 text-xs text-fg-subtle">
        <FileText className="size-3.5" />
        <span className="flex-1 font-medium">Report from Muster</span>
        <RelativeTime time={report.at} />
      </p>
      <p className="font-medium">{outcome}</p>
      <p className="text-fg-muted">{figures.join(" ")}</p>
      <Disclosure summary="Whole report">
        <LongText text={rest.join("\n\n")} format="markdown" foldAt={Infinity} />
      </Disclosure>
    </div>
  );
}
