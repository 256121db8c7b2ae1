import type { ReactNode } from "react";
import { ScheduleButton } from "./schedule-dialog";
import { ScheduleList } from "./schedule-list";

/** The schedules of one workflow, for its own page. */
export function WorkflowSchedules(key: { projectId: string; workflow: string }): ReactNode {
  return (
    <div className="flex flex-col gap-3">
      <div className="self-end empty:hidden">
        <ScheduleButton {...key} />
      </div>
      <ScheduleList {...key} />
    </div>
  );
}
