import type { ReactNode } from "react";
import { STATUS_LOOKS, StatusBadge } from "@/app/_work/status-badge";
import { Callout } from "@/app/_ui/callout";
import { RelativeTime } from "@/app/_ui/relative-time";
import type { SharedFigures, SharedRun } from "@/server/core/share-view";

interface SharedHeadingProps {
  title: string;
  status?: ReactNode;
  children: ReactNode;
}

/** Unlike PageHeader it leaves the browser's tab alone, since it is also shown in a preview. */
export function SharedHeading({ title, status, children }: SharedHeadingProps): ReactNode {
  return (
    <header className="space-y-0.5">
      <div className="flex flex-wrap items-center gap-x-2.5 gap-y-1">
        <h1 className="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
        {status}
      </div>
      <p className="text-fg-muted wrap-anywhere">{children}</p>
    </header>
  );
}

interface WorkHeadingProps {
  work: SharedRun | SharedFigures;
  description: string;
  dryRun?: boolean;
}

export function WorkHeading({ work, description, dryRun }: WorkHeadingProps): ReactNode {
  return (
    <SharedHeading title={work.workflow} status={<StatusBadge status={work.status} dryRun={dryRun} />}>
      {description}
      {work.startedAt && (
        <span className="text-fg-subtle">
          {" · started "}
          <RelativeTime time={work.startedAt} />
        </span>
      )}
    </SharedHeading>
  );
}

export function WorkNotice(props: { work: SharedRun | SharedFigures; children?: ReactNode }): ReactNode {
  const { status, reason } = props.work;
  const { tone, icon } = STATUS_LOOKS[status];
  const text = status === "awaiting-approval" ? "It starts once a person approves its plan" : reason;
  return (
    text && (
      <Callout tone={status === "completed" ? "info" : tone} icon={icon}>
        <p>{text}.</p>
        {props.children}
      </Callout>
    )
  );
}
