"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Trophy } from "lucide-react";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { AuditEntries } from "@/app/(dashboard)/_components/audit-entries";
import { useTRPC } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { LeaderboardTable } from "@/app/_measurements/leaderboard-table";
import { ButtonLink } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { PageBody, PageHeader, Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { Select } from "@/app/_ui/select";
import { RANKING_RULE } from "@/server/core/measurements/measurement-text";
import { TeamOverview } from "./_components/team-overview";

const PERIODS = ["7", "30", "90"] as const;
const POLLED = { refetchInterval: 15_000 };
const AUDIT_ENTRIES = 8;

export default function TeamPage(): ReactNode {
  const [days, setDays] = useQueryState("days", parseAsStringLiteral(PERIODS).withDefault("30"));
  const overview = useQuery(
    useTRPC().overview.team.queryOptions(
      { days: Number(days) },
      { ...POLLED, placeholderData: keepPreviousData },
    ),
  );
  const period = (
    <Select
      aria-label="Period"
      className="w-36"
      value={days}
      options={PERIODS.map((value) => ({ value, label: `Last ${value} days` }))}
      onValueChange={(value) => void setDays(value)}
    />
  );
  return (
    <PageBody>
      <PageHeader
        title="Team"
        description="Reliability, spend and what is waiting, across all projects."
        actions={period}
      />
      <QueryState query={overview}>
        {(loaded) => (
          <>
            <TeamOverview overview={loaded} />
            <TeamLeaderboard />
            <RecentActivity />
          </>
        )}
      </QueryState>
    </PageBody>
  );
}

function TeamLeaderboard(): ReactNode {
  const { currentProject } = useWorkspace();
  const board = useQuery(useTRPC().measurements.leaderboard.queryOptions({}, POLLED));
  const start = currentProject ? (
    <ButtonLink href={`/p/${currentProject.slug}/workflows`}>Measure a workflow</ButtonLink>
  ) : (
    <ButtonLink href="/projects">Add a project</ButtonLink>
  );
  return (
    <Section title="Leaderboard" description={RANKING_RULE}>
      <Card>
        <QueryState query={board}>
          {(entries) =>
            entries.length > 0 ? (
              <LeaderboardTable entries={entries} note={({ project }) => project.name} />
            ) : (
              <EmptyState icon={Trophy} title="Nothing has been measured yet" action={start} />
            )
          }
        </QueryState>
      </Card>
    </Section>
  );
}

function RecentActivity(): ReactNode {
  const audit = useQuery(useTRPC().team.audit.queryOptions({}, POLLED));
  const all = (
    <ButtonLink size="sm" variant="ghost" href="/settings/audit">
      Whole audit trail
    </ButtonLink>
  );
  return (
    <Section title="Recent activity" actions={all}>
      <Card>
        <QueryState query={audit}>
          {({ entries }) => <AuditEntries entries={entries.slice(0, AUDIT_ENTRIES)} />}
        </QueryState>
      </Card>
    </Section>
  );
}
