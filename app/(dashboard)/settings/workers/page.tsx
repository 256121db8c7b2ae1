"use client";

import { useQuery } from "@tanstack/react-query";
import { ServerOff } from "lucide-react";
import type { ReactNode } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { count } from "@/server/core/text/text";
import { WorkerTable } from "./_components/worker-table";

const REFRESH_MS = 3000;
const DATABASES = { sqlite: "SQLite", postgresql: "PostgreSQL" };

export default function WorkersPage(): ReactNode {
  const fleet = useQuery(useTRPC().workers.fleet.queryOptions(undefined, { refetchInterval: REFRESH_MS }));
  const database = fleet.data ? DATABASES[fleet.data.database] : "the database";
  return (
    <Section
      title="Workers"
      description={`The processes that do approved work, as they last reported to ${database}. One that has gone is listed for a day.`}
    >
      {fleet.data && <StrandedJobs waiting={fleet.data.waiting} />}
      <Card>
        <QueryState query={fleet}>
          {({ workers }) =>
            workers.length > 0 ? (
              <WorkerTable workers={workers} />
            ) : (
              <EmptyState icon={ServerOff} title="No worker is running">
                Approved work waits until you start <code>muster worker</code>.
              </EmptyState>
            )
          }
        </QueryState>
      </Card>
    </Section>
  );
}

function StrandedJobs({ waiting }: Pick<ApiOutputs["workers"]["fleet"], "waiting">): ReactNode {
  return waiting
    .filter(({ hasWorker }) => !hasWorker)
    .map(({ host, jobs }) => (
      <Callout key={host} tone="warning" icon={ServerOff}>
        {count(jobs, "job is", "jobs are")} waiting for a healthy worker
        {host !== null && ` on ${host}, which has the files`}.
      </Callout>
    ));
}
