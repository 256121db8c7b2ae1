import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { RunTable } from "@/app/_runs/run-table";
import { ButtonLink } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { QueryState } from "@/app/_ui/query-state";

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
            <RunTable label="Recent runs" runs={runs} />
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
