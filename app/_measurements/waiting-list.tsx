import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink } from "@/app/_ui/table";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";
import { measurementHref } from "./links";

export interface WaitingItem {
  href: string;
  title: string;
  badge?: ReactNode;
  note: string;
  since: string;
}

export function describeWaiting(measurement: MeasurementSummary): WaitingItem {
  const { id, workflow, plannedRuns, peerIds, rivalId, proposedBy, createdAt } = measurement;
  const trials = rivalId
    ? "Trials to settle a comparison"
    : count(plannedRuns * Math.max(1, peerIds.length), "trial");
  return {
    href: measurementHref(id),
    title: `Measure ${measurement.isInLibrary ? "all workflows" : workflow}`,
    note: `${trials}, proposed by ${proposedBy}`,
    since: createdAt,
  };
}

/** What goes no further without a person, the longest wait first. Put it in a Card. */
export function WaitingList({ items, action }: { items: readonly WaitingItem[]; action: string }): ReactNode {
  return (
    <ul className="divide-y">
      {items
        .toSorted((a, b) => a.since.localeCompare(b.since))
        .map(({ href, title, badge, note, since }) => (
          <li
            key={href}
            className="relative flex items-center gap-3 px-4 py-2.5 first:rounded-t-lg last:rounded-b-lg hover:bg-subtle"
          >
            <div className="min-w-0 flex-1 wrap-anywhere">
              <div className="flex flex-wrap items-center gap-x-2">
                <RowLink href={href}>{title}</RowLink>
                {badge}
              </div>
              <p className="sm:line-clamp-2 text-fg-muted">{note}</p>
            </div>
            <RelativeTime time={since} className="text-fg-subtle" />
            <span aria-hidden className="flex items-center gap-0.5 font-medium text-accent">
              <span className="max-sm:hidden">{action}</span>
              <ChevronRight className="size-4" />
            </span>
          </li>
        ))}
    </ul>
  );
}
