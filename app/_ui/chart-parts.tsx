import type { ReactNode } from "react";
import { Card } from "./card";
import { cn } from "./cn";

export const AXIS = {
  axisLine: false,
  tickLine: false,
  tick: { fill: "var(--color-fg-subtle)", fontSize: 12 },
} as const;

export const GRID = { stroke: "var(--color-line)" } as const;
export const ACCENT = "var(--color-accent)";
export const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

interface ChartCardProps {
  title: string;
  description: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function ChartCard({ title, description, actions, children }: ChartCardProps): ReactNode {
  return (
    <Card role="group" aria-label={title} className="space-y-3 p-4">
      <div className="flex flex-wrap items-start justify-between gap-2">
        <div className="min-w-0 flex-1 basis-48">
          <h2 className="font-semibold">{title}</h2>
          <p className="text-xs text-fg-subtle">{description}</p>
        </div>
        {actions}
      </div>
      {children}
    </Card>
  );
}

/** The arrow keys step through a chart's points once it has the focus. */
export function ChartFrame(props: { label: string; className?: string; children: ReactNode }): ReactNode {
  return (
    <figure aria-label={props.label} className={cn("h-56 min-w-0 [&_g]:outline-none", props.className)}>
      {props.children}
    </figure>
  );
}

/** What shows beside the pointer. Recharts fills in `payload`, whose data carry their own `note`. */
export function ChartNote({ payload }: { payload?: readonly { payload: { note: ReactNode } }[] }): ReactNode {
  const note = payload?.[0]?.payload.note;
  return note && <div className="floating space-y-0.5 px-3 py-2">{note}</div>;
}
