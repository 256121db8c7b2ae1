"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { describeWaiting } from "@/app/_measurements/waiting-list";
import { MergeList } from "@/app/_merges/merge-list";
import { OptimizationList } from "@/app/_optimizations/optimization-list";
import { FirstRun } from "@/app/_runs/first-run";
import { NewRunButton } from "@/app/_runs/new-run-button";
import { QuestionList } from "@/app/_runs/questions";
import { ProjectPermissionRequests } from "@/app/_runtimes/permission-requests";
import { ScheduleAlerts } from "@/app/_schedules/schedule-alerts";
import { Card } from "@/app/_ui/card";
import { PageBody, PageHeader, Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { BudgetNotices } from "@/app/_usage/budget-notices";
import { InboxFigures } from "./_components/inbox-figures";
import { NoModelNotice } from "./_components/no-model-notice";
import { LatestRuns, LiveRuns, WaitingRuns } from "./_components/run-sections";

const REFRESH_MS = 2000;

/** What needs a person comes first. Each section shows nothing while it has nothing to say. */
export default function InboxPage(): ReactNode {
  const project = useProject();
  const query = useQuery(
    useTRPC().runs.inbox.queryOptions({ projectId: project.id }, { refetchInterval: REFRESH_MS }),
  );
  return (
    <PageBody>
      <PageHeader
        title="Inbox"
        description={`What needs you in ${project.name}, and what is running.`}
        actions={<NewRunButton projectId={project.id} />}
      />
      <QueryState query={query}>
        {(inbox) => (
          <>
            {!inbox.hasModel && <NoModelNotice />}
            <BudgetNotices projectId={project.id} />
            {inbox.isUnused ? (
              <Card>
                <FirstRun projectId={project.id} />
              </Card>
            ) : (
              <InboxFigures inbox={inbox} />
            )}
            <ProjectPermissionRequests />
            {inbox.questions.length > 0 && (
              <Section title="Questions">
                <QuestionList questions={inbox.questions} namesRuns />
              </Section>
            )}
            <WaitingRuns
              title="Awaiting approval"
              action="Review plan"
              runs={inbox.plans}
              others={inbox.measurements.plans.map(describeWaiting)}
            />
            <WaitingRuns
              title="Paused"
              action="Open run"
              runs={inbox.paused.filter(({ pausedFor }) => pausedFor !== "answer")}
            />
            <ScheduleAlerts />
            {inbox.merges.length > 0 && (
              <Section title="Merges">
                <Card className="overflow-hidden">
                  <MergeList merges={inbox.merges} />
                </Card>
              </Section>
            )}
            {inbox.optimizations.length > 0 && (
              <Section title="Optimizations">
                <OptimizationList optimizations={inbox.optimizations} />
              </Section>
            )}
            <LiveRuns runs={[...inbox.measurements.live, ...inbox.live]} />
            <LatestRuns runs={inbox.latest} />
          </>
        )}
      </QueryState>
    </PageBody>
  );
}
