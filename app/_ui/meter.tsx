import type { ReactNode } from "react";
import { cn } from "./cn";

interface MeterProps {
  label: string;
  total: number;
  /** From left to right, each with a background class. */
  parts: readonly { amount: number; className: string }[];
  className?: string;
}

export function Meter({ label, total, parts, className }: MeterProps): ReactNode {
  return (
    <div
      role="img"
      aria-label={label}
      className={cn("flex h-1.5 overflow-hidden rounded-full bg-line", className)}
    >
      {parts.map((part) => (
        <span
          key={part.className}
          className={cn("transition-[width]", part.className)}
          style={{ width: `${total > 0 ? (100 * part.amount) / total : 0}%` }}
        />
      ))}
    </div>
  );
}
