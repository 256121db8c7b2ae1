import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { RunStatusBadge } from "@/app/_runs/run-status-badge";
import { ButtonLink } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatUsd } from "@/server/core/format";
import { describeTally } from "@/server/core/run-status";
import type { RunSummary } from "@/server/core/run-view";

const RUNS_SHOWN = 20;
const REFRESH_MS = 5000;

export function RecentRuns({ name }: { name: string }): ReactNode {
  const project = useProject();
  const filter = { projectId: project.id, workflow: name, limit: RUNS_SHOWN };
  const page = useQuery(useTRPC().runs.list.queryOptions(filter, { refetchInterval: REFRESH_MS }));
  return (
    <Card>
      <QueryState query={page}>
        {({ runs }) =>
          runs.length > 0 ? (
            <RunTable runs={runs} />
          ) : (
            <EmptyState icon={Play} title="No runs yet">
              Start one from the Script tab. A dry run is free.
            </EmptyState>
          )
        }
      </QueryState>
      {page.data?.nextCursor && (
        <CardFooter>
          <ButtonLink href={`/p/${project.slug}/runs?workflow=${encodeURIComponent(name)}`}>
            All its runs
          </ButtonLink>
        </CardFooter>
      )}
    </Card>
  );
}

function RunTable({ runs }: { runs: RunSummary[] }): ReactNode {
  const head = (
    <>
      <Th>Status</Th>
      <Th className="max-sm:hidden">Agents</Th>
      <Th numeric>Cost</Th>
      <Th className="max-md:hidden">Proposed by</Th>
      <Th numeric>When</Th>
    </>
  );
  return (
    <Table label="Recent runs" head={head}>
      {runs.map((run) => (
        <Tr key={run.id}>
          <Td>
            <RowLink href={`/runs/${run.id}`}>
              <RunStatusBadge {...run} />
            </RowLink>
          </Td>
          <Td className="text-fg-muted max-sm:hidden">
            {run.startedAt ? describeTally(run.agents) : "Not started"}
          </Td>
          <Td numeric>{formatUsd(run.usage.costUsd)}</Td>
          <Td className="text-fg-muted wrap-anywhere max-md:hidden">{run.proposedBy}</Td>
          <Td numeric className="text-fg-muted">
            <RelativeTime time={run.createdAt} />
          </Td>
        </Tr>
      ))}
    </Table>
  );
}
