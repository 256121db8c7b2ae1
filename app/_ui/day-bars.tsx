import type { ReactNode } from "react";
import { DAY_MS, utcDay } from "@/server/core/time";

/** A longer period shows only the days that have a figure. */
const MOST_DAYS = 366;

export const dayName = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });

interface DayBar {
  amount: number;
  note: ReactNode;
}

/** The bars of a ColumnChart for each UTC day of a period, so that a quiet day leaves a gap. */
export function dayBars(
  since: string,
  until: string,
  known: Map<string, DayBar>,
): (DayBar & { label: string })[] {
  const startMs = Date.parse(since);
  const length = (Date.parse(until) - startMs) / DAY_MS + 1;
  const days =
    length <= MOST_DAYS
      ? Array.from({ length }, (_, index) => utcDay(new Date(startMs + index * DAY_MS)))
      : [...known.keys()];
  return days.map((day) => {
    const [label, bar] = [dayName.format(new Date(day)), known.get(day)];
    const note = bar && (
      <>
        <p className="text-xs text-fg-subtle">{label}</p>
        {bar.note}
      </>
    );
    return { label, amount: bar?.amount ?? 0, note };
  });
}
