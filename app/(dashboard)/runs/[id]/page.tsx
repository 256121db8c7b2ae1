"use client";

import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { statusOf } from "@/app/_client/describe-error";
import { useLiveRun } from "@/app/_runs/use-live-run";
import { NotFoundState } from "@/app/_ui/not-found-state";
import { PageBody } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { SkeletonRows } from "@/app/_ui/skeleton";
import { PlanView } from "./_components/plan-view";
import { RunView } from "./_components/run-view";
import { useRunParams } from "@/app/_runs/use-run-params";

export default function RunPage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const [{ attempt }] = useRunParams();
  const query = useLiveRun(id, attempt ?? undefined);
  if ([400, 404].includes(statusOf(query.error) ?? 0)) return <NotFoundState />;
  return (
    <QueryState
      query={query}
      skeleton={
        <PageBody width="full">
          <SkeletonRows rows={8} />
        </PageBody>
      }
    >
      {(live) =>
        live.run.status === "awaiting-approval" ? (
          <PlanView run={live.run} />
        ) : (
          <RunView live={live} isStale={query.isStale} />
        )
      }
    </QueryState>
  );
}
