"use client";

import { Hourglass } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { PermissionRequests } from "@/app/_runtimes/permission-requests";
import { Callout } from "@/app/_ui/callout";
import { RelativeTime } from "@/app/_ui/relative-time";
import { OutageNotice } from "@/app/_work/work-notices";
import { describeQuotaWait, formatLocalTime } from "@/server/core/runs/quota-wait";
import type { CallSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { STATUS_LOOKS } from "@/app/_work/status-badge";
import { RunQuestions } from "./questions";
import type { LiveRun } from "./use-live-run";

export function WaitText({ call, agents }: { call: CallSummary; agents?: number }): ReactNode {
  const { waitingFor, waitingUntil } = call;
  return (
    <>
      {agents ? `${count(agents, "agent")} waiting` : "Waiting"} for {waitingFor}
      {waitingUntil && (
        <>
          {" "}
          until {new Date(waitingUntil).toLocaleTimeString()} (<RelativeTime time={waitingUntil} />)
        </>
      )}
    </>
  );
}

interface NoticeProps {
  live: LiveRun;
  isStale: boolean;
}

/** What a run needs from a person, and why it is not moving or how it ended. Nothing, while all is well. */
export function RunNotice({ live, isStale }: NoticeProps): ReactNode {
  return (
    <>
      <StatusNotice live={live} isStale={isStale} />
      <RunQuestions live={live} />
    </>
  );
}

function StatusNotice({ live, isStale }: NoticeProps): ReactNode {
  const { run, calls, missingWorker } = live;
  if (isStale || missingWorker) return <OutageNotice isStale={isStale} missingWorker={missingWorker} />;
  if (run.status === "stopping")
    return <Callout tone="neutral">{run.reason}. Waiting for its commands to end.</Callout>;
  if (run.quotaWait) {
    return (
      <Callout tone="warning" icon={Hourglass}>
        <p suppressHydrationWarning>{describeQuotaWait(run.quotaWait, formatLocalTime)}</p>
        <p className="line-clamp-4 text-fg-subtle">{run.quotaWait.message}</p>
      </Callout>
    );
  }

  const waiting = calls.filter((call) => call.waitingFor !== null);
  const longest = waiting.find((call) => call.waitingUntil !== null) ?? waiting[0];
  if (longest) {
    return (
      <>
        <Callout tone="warning" icon={Hourglass}>
          <WaitText call={longest} agents={waiting.length} />
        </Callout>
        <PermissionRequests subjectId={run.id} waits={waiting.map((call) => call.waitingFor)} />
      </>
    );
  }
  if (run.reason === null || run.pausedFor === "answer") return null;
  const { tone, icon } = STATUS_LOOKS[run.status];
  const failed = run.status === "partial" ? calls.find((call) => call.status === "failed") : undefined;
  const link = run.error?.line
    ? { query: `tab=script&line=${run.error.line}`, label: `Show line ${run.error.line}` }
    : failed && { query: `tab=agents&agent=${failed.id}`, label: "Show the first failure" };
  return (
    <Callout
      tone={run.status === "completed" ? "info" : tone}
      icon={icon}
      action={
        link && (
          <Link href={`/runs/${run.id}?${link.query}`} prefetch={false} className="link">
            {link.label}
          </Link>
        )
      }
    >
      <p className="sm:line-clamp-4">{run.reason}</p>
    </Callout>
  );
}
