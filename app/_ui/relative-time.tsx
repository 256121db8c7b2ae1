"use client";

import type { ReactNode } from "react";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/server/core/time";
import { cn } from "./cn";
import { useNow } from "./use-now";

const UNITS = [
  ["year", 365 * DAY_MS],
  ["month", 30 * DAY_MS],
  ["day", DAY_MS],
  ["hour", HOUR_MS],
  ["minute", MINUTE_MS],
] as const;

const relative = new Intl.RelativeTimeFormat("en-US", { style: "narrow" });
const exact = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeStyle: "long" });

function describeOffset(offsetMs: number): string {
  const unit = UNITS.find(([, lengthMs]) => Math.abs(offsetMs) >= lengthMs);
  if (unit) return relative.format(Math.round(offsetMs / unit[1]), unit[0]);
  // Clocks differ a little, and what has just happened must not read as the future.
  return offsetMs > 5000 ? relative.format(Math.round(offsetMs / 1000), "second") : "just now";
}

/** "5m ago" or "in 2h", with the exact time and zone on hover. */
export function RelativeTime(props: { time: string | number | Date; className?: string }): ReactNode {
  const date = new Date(props.time);
  const now = useNow();
  return (
    <time
      dateTime={date.toISOString()}
      title={exact.format(date)}
      className={cn("relative whitespace-nowrap", props.className)}
      suppressHydrationWarning
    >
      {describeOffset(date.getTime() - now)}
    </time>
  );
}
