"use client";

import type { ReactNode } from "react";
import { useProject } from "@/app/_client/workspace";
import { ScheduleButton } from "@/app/_schedules/schedule-dialog";
import { ScheduleList } from "@/app/_schedules/schedule-list";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";

export default function SchedulesPage(): ReactNode {
  const projectId = useProject().id;
  return (
    <PageBody>
      <PageHeader
        title="Schedules"
        description="Measurements at set times, with an alert when a workflow starts to fail more often."
        actions={<ScheduleButton projectId={projectId} variant="primary" />}
      />
      <ScheduleList projectId={projectId} />
    </PageBody>
  );
}
