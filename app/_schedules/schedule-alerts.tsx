import { useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink } from "@/app/_ui/table";
import { noticesOf } from "./schedule-notices";

const REFRESH_MS = 5000;

/** The Inbox's part for schedules, oldest first. One that awaits approval is there already, as its plan. */
export function ScheduleAlerts(): ReactNode {
  const { id: projectId, slug } = useProject();
  const { data = [] } = useQuery(
    useTRPC().schedules.list.queryOptions({ projectId }, { refetchInterval: REFRESH_MS }),
  );
  const alerts = data
    .flatMap((schedule) =>
      noticesOf({ ...schedule, awaitingApproval: null }).map((notice) => ({ ...notice, schedule })),
    )
    .sort((one, other) => one.since.localeCompare(other.since));
  if (alerts.length === 0) return null;
  return (
    <Section title="Schedule alerts">
      <Card>
        <ul className="divide-y">
          {alerts.map(({ schedule, title, tone, icon, text, since }) => (
            <li
              key={schedule.id + title}
              className="relative flex items-center gap-3 px-4 py-2.5 first:rounded-t-lg last:rounded-b-lg hover:bg-subtle"
            >
              <div className="min-w-0 flex-1 wrap-anywhere">
                <div className="flex flex-wrap items-center gap-x-2">
                  <RowLink href={`/p/${slug}/schedules#${schedule.id}`}>{schedule.workflow}</RowLink>
                  <Badge tone={tone} icon={icon}>
                    {title}
                  </Badge>
                </div>
                <p className="sm:line-clamp-4 text-fg-muted">{text}</p>
              </div>
              <RelativeTime time={since} className="text-fg-subtle" />
              <span aria-hidden className="flex items-center gap-0.5 font-medium text-accent">
                <span className="max-sm:hidden">Open schedule</span>
                <ChevronRight className="size-4" />
              </span>
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}
