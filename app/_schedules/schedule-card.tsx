import { useMutation } from "@tanstack/react-query";
import { AlarmClock, CalendarClock, Pause, Play, Trash2, Zap } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { type ReactNode, useCallback } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Rate } from "@/app/_measurements/rate";
import { Badge } from "@/app/_ui/badge";
import { Button, ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { Disclosure } from "@/app/_ui/disclosure";
import { RelativeTime } from "@/app/_ui/relative-time";
import { StatusBadge } from "@/app/_work/status-badge";
import { formatFiring } from "@/server/core/schedules/cron";
import {
  describeDrift,
  describeFiring,
  describeRunResult,
  describeVersion,
  type ScheduleView,
} from "@/server/core/schedules/schedule-view";
import { workHref } from "@/server/core/work/work-kind";
import { OccurrenceTable } from "./occurrence-table";
import { noticesOf } from "./schedule-notices";

const LOOKS = {
  active: { tone: "success", icon: CalendarClock, children: "Active" },
  paused: { tone: "neutral", icon: Pause, children: "Paused" },
  overdue: { tone: "warning", icon: AlarmClock, children: "Overdue" },
} as const;

interface ScheduleProps {
  schedule: ScheduleView;
}

export function ScheduleCard({ schedule }: ScheduleProps): ReactNode {
  const { id, workflow, kind, timezone, nextFirings, lastOccurrence, drift } = schedule;
  // The card comes after the page has loaded, too late for the browser to scroll to it.
  const reveal = useCallback(
    (card: HTMLElement | null) => {
      if (location.hash === `#${id}`) card?.scrollIntoView({ block: "nearest" });
    },
    [id],
  );
  return (
    <Card id={id} ref={reveal} role="group" aria-label={`Schedule of ${workflow}`}>
      <div className="space-y-4 p-4">
        <div className="flex flex-wrap items-start gap-x-4 gap-y-2">
          <div className="min-w-0 flex-1 basis-64 wrap-anywhere">
            <div className="flex flex-wrap items-center gap-x-2">
              <h2 className="text-base font-semibold">{workflow}</h2>
              <Badge {...LOOKS[schedule.status]} />
            </div>
            <p className="text-fg-muted" title={schedule.cron}>
              {schedule.description} ({timezone})
            </p>
          </div>
          {useHasRole("member") && <Controls schedule={schedule} />}
        </div>
        {noticesOf(schedule).map(({ title, tone, icon, text, link }) => (
          <Callout
            key={title}
            {...{ title, tone, icon }}
            action={
              link && (
                <ButtonLink size="sm" href={link.href}>
                  {link.label}
                </ButtonLink>
              )
            }
          >
            {text}
          </Callout>
        ))}
        <dl className="grid grid-cols-2 gap-x-6 gap-y-4 lg:grid-cols-4">
          <Column label="Next firings">
            {nextFirings.map((time) => (
              <p key={time} className="tabular-nums">
                {formatFiring(time, timezone)}
              </p>
            ))}
            {nextFirings.length === 0 && <p className="text-fg-muted">None while it is paused</p>}
          </Column>
          <Column label="Last result">
            <LastResult schedule={schedule} />
          </Column>
          <Column label="Each time">
            <p>{describeFiring(schedule)}</p>
            <p className="text-fg-muted">{describeVersion(schedule)}</p>
          </Column>
          {kind === "measurement" && (
            <Column label="Drift">
              {drift.alert ? (
                <p>
                  Alerting. It began <RelativeTime time={drift.alert.raisedAt} />.
                </p>
              ) : (
                <p>{describeDrift(drift)}</p>
              )}
            </Column>
          )}
        </dl>
      </div>
      {lastOccurrence && (
        <Disclosure
          className="border-t px-4 py-1.5"
          summary={
            <span>
              History: last due <RelativeTime time={lastOccurrence.dueAt} />
            </span>
          }
        >
          <OccurrenceTable schedule={schedule} />
        </Disclosure>
      )}
    </Card>
  );
}

function LastResult({ schedule: { kind, lastResult, lastRun } }: ScheduleProps): ReactNode {
  const last = lastRun ?? lastResult;
  if (!last) return <p className="text-fg-muted">None yet</p>;
  return (
    <Link href={workHref(kind, last.id)} className="block w-fit rounded hover:underline">
      {lastResult && <Rate figures={lastResult} />}
      {lastRun && (
        <>
          <StatusBadge status={lastRun.status} />
          <p>{describeRunResult(lastRun)}</p>
        </>
      )}
      <RelativeTime time={last.endedAt ?? last.createdAt} className="text-xs text-fg-subtle" />
    </Link>
  );
}

function Column({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="min-w-0">
      <dt className="mb-1 text-xs font-medium text-fg-subtle">{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Controls({ schedule }: ScheduleProps): ReactNode {
  const { id, workflow, kind, status } = schedule;
  const router = useRouter();
  const { schedules } = useTRPC();
  const isPaused = status === "paused";
  const toggle = useMutation((isPaused ? schedules.resume : schedules.pause).mutationOptions());
  const remove = useMutation(schedules.remove.mutationOptions());
  const runNow = useMutation(
    schedules.runNow.mutationOptions({ onSuccess: (started) => router.push(workHref(kind, started.id)) }),
  );
  return (
    <div className="flex gap-2">
      <Button
        size="sm"
        icon={Zap}
        pending={runNow.isPending || runNow.isSuccess}
        onClick={() => runNow.mutate({ id })}
      >
        Run now
      </Button>
      <Button
        size="sm"
        icon={isPaused ? Play : Pause}
        pending={toggle.isPending}
        onClick={() => toggle.mutate({ id })}
      >
        {isPaused ? "Resume" : "Pause"}
      </Button>
      <ConfirmDialog
        title={`Remove this schedule of ${workflow}?`}
        description={`Its ${kind}s are kept, and one that is under way goes on.`}
        confirmLabel="Remove schedule"
        trigger={
          <Button size="sm" icon={Trash2}>
            Remove
          </Button>
        }
        onConfirm={() => remove.mutateAsync({ id })}
      />
    </div>
  );
}
