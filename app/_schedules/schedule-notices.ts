import { AlarmClock, CircleAlert, Hand, type LucideIcon, TrendingDown } from "lucide-react";
import { measurementHref } from "@/app/_measurements/links";
import type { Tone } from "@/app/_ui/tone";
import { formatFiring } from "@/server/core/schedules/cron";
import { describeDrift, NO_WORKER, type ScheduleView } from "@/server/core/schedules/schedule-view";

export interface Notice {
  title: string;
  text: string;
  tone: Tone;
  icon: LucideIcon;
  since: string;
  link?: { label: string; href: string };
}

/** What a schedule needs a person for. */
export function noticesOf(schedule: ScheduleView): Notice[] {
  const { drift, overdueSince, awaitingApproval, problem, lastFailingId, timezone } = schedule;
  const lastDueAt = schedule.lastOccurrence?.dueAt ?? schedule.createdAt;
  const notices: (Notice | "" | null)[] = [
    drift.alert && {
      ...{ title: "Drifting", tone: "danger", icon: TrendingDown, since: drift.alert.raisedAt },
      text: describeDrift(drift),
      link: lastFailingId ? { label: "See failures", href: measurementHref(lastFailingId) } : undefined,
    },
    overdueSince && {
      ...{ title: "Overdue", tone: "warning", icon: AlarmClock, since: overdueSince },
      text: `It was due ${formatFiring(overdueSince, timezone)}. ${NO_WORKER}`,
    },
    awaitingApproval && {
      ...{ title: "Awaiting approval", tone: "warning", icon: Hand, since: lastDueAt },
      text: "It measures nothing until a person approves the workflow as it is now.",
      link: { label: "Review plan", href: measurementHref(awaitingApproval) },
    },
    problem && { title: "Not measuring", tone: "danger", icon: CircleAlert, since: lastDueAt, text: problem },
  ];
  return notices.flatMap((notice) => notice || []);
}
