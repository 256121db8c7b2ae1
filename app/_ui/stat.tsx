import type { ReactNode } from "react";
import { cn } from "./cn";

/** A strip of figures, two to a line on a phone. */
export function Stats({ className, children }: { className?: string; children: ReactNode }): ReactNode {
  const look =
    "grid shrink-0 grid-cols-2 gap-px overflow-hidden rounded-lg border bg-line shadow-card lg:auto-cols-fr lg:grid-flow-col lg:grid-cols-none";
  return <dl className={cn(look, className)}>{children}</dl>;
}

interface StatProps {
  label: string;
  value: ReactNode;
  /** Follows the value, as in "of $25.00". */
  unit?: ReactNode;
  /** A meter or a line of detail. */
  children?: ReactNode;
}

export function Stat({ label, value, unit, children }: StatProps): ReactNode {
  return (
    <div className="min-w-0 bg-surface px-4 py-2.5">
      <dt className="text-xs text-fg-subtle">{label}</dt>
      <dd className="tabular-nums">
        <p className="one-line text-fg-muted">
          <span className="text-lg font-semibold tracking-tight text-fg">{value}</span> {unit}
        </p>
        <div className="grid min-h-4 items-center text-xs text-fg-subtle">{children}</div>
      </dd>
    </div>
  );
}
