import type { ReactNode } from "react";
import { cn } from "./cn";

/** Labelled values, one to a line. */
export function Facts({ className, children }: { className?: string; children: ReactNode }): ReactNode {
  return (
    <dl className={cn("grid grid-cols-[auto_minmax(0,1fr)] gap-x-5 gap-y-1.5", className)}>{children}</dl>
  );
}

export function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="text-fg-subtle">{label}</dt>
      <dd className="wrap-anywhere">{children}</dd>
    </>
  );
}
