import { AlarmClock, CircleAlert, Hand, type LucideIcon, SearchCheck, TrendingDown } from "lucide-react";
import { measurementHref } from "@/app/_measurements/links";
import type { Tone } from "@/app/_ui/tone";
import { describeCounts } from "@/server/core/findings/finding";
import { formatFiring } from "@/server/core/schedules/cron";
import {
  describeDrift,
  lapseTitle,
  NO_WORKER,
  type ScheduleView,
} from "@/server/core/schedules/schedule-view";
import { workHref } from "@/server/core/work/work-kind";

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
  const { kind, drift, overdueSince, awaitingApproval, problem, lastFailingId, timezone } = schedule;
  const { lastRun, findingsRunId } = schedule;
  const found = lastRun?.id === findingsRunId ? lastRun.findings : null;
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
      text: "It starts nothing until a person approves the workflow as it is now.",
      link: { label: "Review plan", href: workHref(kind, awaitingApproval) },
    },
    problem && {
      ...{ title: lapseTitle(schedule), tone: "danger", icon: CircleAlert, since: lastDueAt, text: problem },
      link: lastRun ? { label: "Open last run", href: workHref("run", lastRun.id) } : undefined,
    },
    findingsRunId && {
      ...{ title: "New findings", tone: "warning", icon: SearchCheck, since: lastDueAt },
      text: found ? describeCounts(found) : "An earlier run found something new.",
      link: { label: "See findings", href: workHref("run", findingsRunId) },
    },
  ];
  return notices.flatMap((notice) => notice || []);
}
