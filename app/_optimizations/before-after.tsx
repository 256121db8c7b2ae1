import Link from "next/link";
import type { ReactNode } from "react";
import { measurementHref } from "@/app/_measurements/links";
import { IntervalBar, Rate } from "@/app/_measurements/rate";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { formatTurns } from "@/server/core/measurements/measurement-text";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import type { OptimizationOptions } from "@/server/core/optimizations/optimization-options";

interface BeforeAfterProps {
  /** The first is gray when another is held against it. Those without trials are left out. */
  sides: readonly [label: string, measurement: MeasurementSummary | null][];
  options: OptimizationOptions;
}

/** Rates on one axis, with the target as a line through it. */
export function BeforeAfter({ sides, options }: BeforeAfterProps): ReactNode {
  const shown = sides.flatMap(([label, side]) => (side?.runs ? { label, side } : []));
  if (shown.length === 0) return null;
  return (
    <div className="grid grid-cols-[4rem_auto_minmax(0,1fr)] items-center gap-x-4 pr-1.5">
      {shown.map(({ label, side }, position) => (
        <div key={label} className="col-span-3 grid grid-cols-subgrid items-center">
          <Link href={measurementHref(side.id)} prefetch={false} className="link w-fit">
            {label}
          </Link>
          <div className="min-w-24 py-1">
            <Rate figures={side} />
            {options.metric !== "success" && (
              <p className="text-xs font-medium">{figureOf(side, options.metric)}</p>
            )}
          </div>
          <div className="relative grid h-full items-center">
            <span
              title="Target"
              className="absolute inset-y-0 border-l border-dashed border-fg-subtle"
              style={{ left: `${100 * options.targetRate}%` }}
            />
            <IntervalBar figures={side} isMuted={position === 0 && shown.length > 1} />
          </div>
        </div>
      ))}
    </div>
  );
}

function figureOf(side: MeasurementSummary, metric: "cost" | "turns" | "duration"): string {
  if (metric === "turns") return `${formatTurns(side.avgTurns)} turns a trial`;
  return `${metric === "cost" ? formatUsd(side.avgCostUsd) : formatDuration(side.avgDurationMs)} a trial`;
}
