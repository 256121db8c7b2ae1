import { useQuery } from "@tanstack/react-query";
import { CalendarClock } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { QueryState } from "@/app/_ui/query-state";
import { ScheduleCard } from "./schedule-card";

const REFRESH_MS = 3000;

interface ScheduleListProps {
  projectId: string;
  /** Left out, it lists the schedules of every workflow. */
  workflow?: string;
}

export function ScheduleList(filter: ScheduleListProps): ReactNode {
  const query = useQuery(useTRPC().schedules.list.queryOptions(filter, { refetchInterval: REFRESH_MS }));
  return (
    <QueryState query={query}>
      {(schedules) =>
        schedules.length > 0 ? (
          <div className="flex flex-col gap-4">
            {schedules.map((schedule) => (
              <ScheduleCard key={schedule.id} schedule={schedule} />
            ))}
          </div>
        ) : (
          <Card>
            <EmptyState icon={CalendarClock} title="No schedules yet">
              A schedule measures a workflow and tells you when its success rate falls, or runs it and tells
              you of new findings.
            </EmptyState>
          </Card>
        )
      }
    </QueryState>
  );
}
