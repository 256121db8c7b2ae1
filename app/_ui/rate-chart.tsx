"use client";

import type { ReactNode } from "react";
import {
  Area,
  CartesianGrid,
  ComposedChart,
  ErrorBar,
  Line,
  ReferenceLine,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import { formatRate } from "@/server/core/measurements/measurement-text";
import type { Interval } from "@/server/core/statistics/rates";
import { ACCENT, AXIS, ChartFrame, ChartNote, GRID, QUARTERS } from "./chart-parts";

export interface RatePoint {
  label: string;
  /** The line passes over a null. */
  rate: number | null;
  interval: Interval;
  note: ReactNode;
  /** Draws a dashed line here, with this text. */
  marker?: string;
}

interface RateChartProps {
  label: string;
  points: readonly RatePoint[];
  onSelect?: (position: number) => void;
  className?: string;
}

/** Rates in order, inside the band of their intervals. */
export function RateChart({ label, points, onSelect, className }: RateChartProps): ReactNode {
  // One point makes no band, so it gets whiskers.
  const isLone = points.filter(({ rate }) => rate !== null).length === 1;
  const data = points.map(({ rate, interval, note }, position) => ({
    ...{ position, rate, note },
    band: rate === null ? null : interval,
    whiskers: rate === null ? null : [rate - interval[0], interval[1] - rate],
  }));
  return (
    <ChartFrame label={label} className={className}>
      <ComposedChart
        responsive
        className="size-full"
        title={label}
        data={data}
        margin={{ top: 20, right: 8 }}
        onClick={({ activeLabel }) => activeLabel !== undefined && onSelect?.(Number(activeLabel))}
      >
        <CartesianGrid {...GRID} vertical={false} />
        <XAxis
          {...AXIS}
          dataKey="position"
          padding={{ left: 24, right: 24 }}
          minTickGap={32}
          tickMargin={8}
          tickFormatter={(position: number) => points[position]?.label ?? ""}
        />
        <YAxis {...AXIS} width={44} domain={[0, 1]} ticks={QUARTERS} tickFormatter={formatRate} />
        <Tooltip
          content={<ChartNote />}
          cursor={{ stroke: "var(--color-line-strong)" }}
          isAnimationActive={false}
        />
        <Area
          dataKey="band"
          connectNulls
          stroke="none"
          fill={ACCENT}
          fillOpacity={0.14}
          activeDot={false}
          isAnimationActive={false}
        />
        {points.map(
          ({ marker }, position) =>
            marker && (
              <ReferenceLine
                key={position}
                x={position}
                stroke={AXIS.tick.fill}
                strokeDasharray="3 3"
                label={{ ...AXIS.tick, value: marker, position: "top", offset: 8 }}
              />
            ),
        )}
        <Line
          dataKey="rate"
          connectNulls
          stroke={ACCENT}
          strokeWidth={2}
          dot={{ r: 2.5, fill: ACCENT }}
          isAnimationActive={false}
        >
          {isLone && <ErrorBar dataKey="whiskers" stroke={ACCENT} isAnimationActive={false} />}
        </Line>
      </ComposedChart>
    </ChartFrame>
  );
}
