import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink } from "@/app/_ui/table";
import { StatusBadge } from "@/app/_work/status-badge";
import { describeMerge } from "@/server/core/merges/merge-text";
import type { MergeView } from "@/server/core/merges/merge-view";
import { workHref } from "@/server/core/work/work-kind";

export function MergeList({ merges }: { merges: MergeView[] }): ReactNode {
  return (
    <ul aria-label="Merges" className="divide-y">
      {merges.map((merge) => (
        <li key={merge.id} className="relative flex items-center gap-3 px-4 py-2.5 hover:bg-subtle">
          <div className="min-w-0 flex-1 wrap-anywhere">
            <div className="flex flex-wrap items-center gap-x-2">
              <RowLink href={workHref("merge", merge.id)}>
                {merge.branch ?? `Merge of ${merge.workflow}`}
              </RowLink>
              <StatusBadge status={merge.status} />
            </div>
            <p className="sm:line-clamp-2 text-fg-muted">
              {merge.reason ?? merge.activity ?? describeMerge(merge)}
            </p>
          </div>
          <RelativeTime time={merge.endedAt ?? merge.createdAt} className="text-fg-subtle" />
          <ChevronRight aria-hidden className="size-4 text-accent" />
        </li>
      ))}
    </ul>
  );
}
