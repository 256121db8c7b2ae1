import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useProject } from "@/app/_client/workspace";
import { RunStatusBadge } from "@/app/_runs/run-status-badge";
import { RunTable } from "@/app/_runs/run-table";
import { ButtonLink } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink } from "@/app/_ui/table";
import { hasEnded } from "@/server/core/run-status";
import type { RunSummary } from "@/server/core/run-view";

interface RunsProps {
  runs: RunSummary[];
}

/** Runs that go no further without a person. */
export function WaitingRuns({
  title,
  action,
  runs,
}: RunsProps & { title: string; action: string }): ReactNode {
  if (runs.length === 0) return null;
  return (
    <Section title={title}>
      <Card>
        <ul className="divide-y">
          {runs.map((run) => (
            <li
              key={run.id}
              className="relative flex items-center gap-3 px-4 py-2.5 first:rounded-t-lg last:rounded-b-lg hover:bg-subtle"
            >
              <div className="min-w-0 flex-1 wrap-anywhere">
                <div className="flex flex-wrap items-center gap-x-2">
                  <RowLink href={`/runs/${run.id}`}>{run.workflow}</RowLink>
                  <RunStatusBadge status={run.status} dryRun={run.dryRun} />
                </div>
                <p className="line-clamp-2 text-fg-muted">{run.reason ?? `Proposed by ${run.proposedBy}`}</p>
              </div>
              <RelativeTime time={run.endedAt ?? run.createdAt} className="text-fg-subtle" />
              <span aria-hidden className="flex items-center gap-0.5 font-medium text-accent">
                <span className="max-sm:hidden">{action}</span>
                <ChevronRight className="size-4" />
              </span>
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}

export function LiveRuns({ runs }: RunsProps): ReactNode {
  if (runs.length === 0) return null;
  return (
    <Section title="Running now">
      <Card>
        <RunTable label="Live runs" runs={runs} />
      </Card>
    </Section>
  );
}

export function LatestRuns({ runs }: RunsProps): ReactNode {
  const { slug } = useProject();
  const ended = runs.filter(({ status }) => hasEnded(status));
  if (ended.length === 0) return null;
  return (
    <Section
      title="Recently ended"
      actions={
        <ButtonLink size="sm" variant="ghost" href={`/p/${slug}/runs`}>
          All runs
        </ButtonLink>
      }
    >
      <Card>
        <RunTable label="Ended runs" runs={ended} />
      </Card>
    </Section>
  );
}
