import type { ReactNode } from "react";
import { useProject } from "@/app/_client/workspace";
import { type WaitingItem, WaitingList } from "@/app/_measurements/waiting-list";
import { StatusBadge } from "@/app/_work/status-badge";
import { RunTable, type RunTableRow } from "@/app/_runs/run-table";
import { ButtonLink } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { hasEnded } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";

interface WaitingProps {
  runs: RunSummary[];
  title: string;
  action: string;
  /** What waits beside them, such as measurements. */
  others?: WaitingItem[];
}

/** Runs that go no further without a person. */
export function WaitingRuns({ title, action, runs, others = [] }: WaitingProps): ReactNode {
  const items = runs.map((run) => ({
    href: `/runs/${run.id}`,
    title: run.workflow,
    badge: <StatusBadge status={run.status} dryRun={run.dryRun} />,
    note: run.reason ?? `Proposed by ${run.proposedBy}`,
    since: run.endedAt ?? run.createdAt,
  }));
  if (items.length + others.length === 0) return null;
  return (
    <Section title={title}>
      <Card>
        <WaitingList items={[...items, ...others]} action={action} />
      </Card>
    </Section>
  );
}

export function LiveRuns({ runs }: { runs: RunTableRow[] }): ReactNode {
  if (runs.length === 0) return null;
  return (
    <Section title="Running now">
      <Card>
        <RunTable label="Live runs" runs={runs} />
      </Card>
    </Section>
  );
}

export function LatestRuns({ runs }: { runs: RunTableRow[] }): ReactNode {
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
