"use client";

import type { ReactNode } from "react";
import { CodeBlock } from "@/app/_ui/code-block";
import { StatusBadge } from "@/app/_work/status-badge";
import { WorkCard, WorkHeading } from "@/app/_work/work-card";
import { leftOut } from "@/server/core/merges/merge-text";
import { MergeControls } from "./merge-controls";
import { MergeNotice, OutcomeList } from "./merge-outcome";
import { MergePlanCard } from "./merge-plan";
import { useLiveMerge } from "./use-live-merge";

const LISTED_CHANGES = 10;

export function MergeCard({ id }: { id: string }): ReactNode {
  const query = useLiveMerge(id);
  return (
    <WorkCard
      kind="merge"
      id={id}
      live={query}
      plan={(merge) => <MergePlanCard merge={merge} />}
      controls={(merge) => <MergeControls merge={merge} size="sm" />}
    >
      {(merge) => (
        <>
          <WorkHeading title={`Merge of ${merge.workflow}`}>
            <StatusBadge status={merge.status} />
          </WorkHeading>
          <MergeNotice merge={merge} isStale={query.isStale} />
          {merge.branch !== null && <CodeBlock text={merge.branch} />}
          {leftOut(merge).length > 0 && (
            <OutcomeList label="Left out" changes={leftOut(merge).slice(0, LISTED_CHANGES)} />
          )}
        </>
      )}
    </WorkCard>
  );
}
