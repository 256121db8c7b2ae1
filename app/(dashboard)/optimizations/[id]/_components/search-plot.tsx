"use client";

import type { ReactNode } from "react";
import {
  CartesianGrid,
  ErrorBar,
  ReferenceLine,
  Scatter,
  ScatterChart,
  Tooltip,
  XAxis,
  YAxis,
  ZAxis,
} from "recharts";
import { ACCENT, AXIS, ChartCard, ChartFrame, ChartNote, GRID, QUARTERS } from "@/app/_ui/chart-parts";
import { formatInterval, formatRate } from "@/server/core/measurements/measurement-text";
import { formatUsd } from "@/server/core/text/format";
import { describePhaseModels, describePoint } from "@/server/core/tuning/search-text";
import type { SearchPoint } from "@/server/core/tuning/search-view";

const TITLE = "Cost and success";

const isProven = ({ status }: SearchPoint): boolean => status === "proven";
const isOrdinary = (point: SearchPoint): boolean => !point.isPresent && !isProven(point);

/** Each has a shape of its own, so that color is not its only sign. The frontier is a line through rings. */
const SERIES = [
  {
    name: "Frontier",
    sign: "○",
    shape: "circle",
    size: 380,
    color: ACCENT,
    has: (point: SearchPoint) => point.isFrontier,
  },
  { name: "Tried", sign: "●", shape: "circle", size: 35, color: AXIS.tick.fill, has: isOrdinary },
  {
    name: "Present choice",
    sign: "■",
    shape: "square",
    size: 90,
    color: "var(--color-warning)",
    has: (point: SearchPoint) => point.isPresent,
  },
  { name: "Proven", sign: "★", shape: "star", size: 100, color: "var(--color-success)", has: isProven },
] as const;

/** Each combination's success rate, with its interval, against the cost of a run. */
export function SearchPlot({ points, targetRate }: { points: SearchPoint[]; targetRate: number }): ReactNode {
  const costs = points.flatMap(({ costUsd }) => costUsd ?? []);
  if (costs.length === 0) return null;
  const series = SERIES.map((one) => ({ ...one, data: points.filter(one.has).flatMap(toDatum) })).filter(
    ({ data }) => data.length > 0,
  );
  const legend = series.map(({ name, sign, color }) => (
    <li key={name}>
      <span aria-hidden style={{ color }}>
        {sign}
      </span>{" "}
      {name}
    </li>
  ));
  return (
    <ChartCard
      title={TITLE}
      description="The cost of a run, and the success rate with its 95% interval. The dashed line is the target."
      actions={
        <ul aria-label="Legend" className="flex flex-wrap gap-x-4 text-xs text-fg-muted">
          {legend}
        </ul>
      }
    >
      <ChartFrame label={TITLE} className="h-72">
        <ScatterChart responsive className="size-full" title={TITLE} margin={{ top: 14, right: 24 }}>
          <CartesianGrid {...GRID} />
          <XAxis
            {...AXIS}
            {...costScale(costs)}
            type="number"
            dataKey="cost"
            tickMargin={12}
            minTickGap={16}
            tickFormatter={formatUsd}
          />
          <YAxis
            {...AXIS}
            type="number"
            dataKey="rate"
            width={44}
            domain={[0, 1]}
            ticks={QUARTERS}
            tickFormatter={formatRate}
          />
          {series.map(({ name, size }) => (
            <ZAxis key={name} zAxisId={name} dataKey="runs" range={[size, size]} />
          ))}
          <Tooltip content={<ChartNote />} cursor={false} isAnimationActive={false} />
          <ReferenceLine y={targetRate} stroke={AXIS.tick.fill} strokeDasharray="4 4" />
          {series.map(({ name, data, shape, color }) => (
            <Scatter
              key={name}
              {...{ name, data, shape }}
              {...(name === "Frontier"
                ? { fill: "none", stroke: color, line: { stroke: color, strokeWidth: 1.5 } }
                : { fill: color })}
              zAxisId={name}
              isAnimationActive={false}
            >
              {name !== "Frontier" && (
                <ErrorBar
                  dataKey="whiskers"
                  direction="y"
                  width={3}
                  stroke={color}
                  strokeOpacity={name === "Tried" ? 0.35 : 0.8}
                  isAnimationActive={false}
                />
              )}
            </Scatter>
          ))}
        </ScatterChart>
      </ChartFrame>
    </ChartCard>
  );
}

function toDatum(point: SearchPoint): object[] {
  const { phaseModels, passed, runs, interval, costUsd } = point;
  const rate = passed / runs;
  const note = (
    <>
      <p className="font-medium">{describePoint(point)}</p>
      {phaseModels && <p className="max-w-64">{describePhaseModels(phaseModels)}</p>}
      <p className="text-fg-muted">
        {passed} of {runs} passed ({formatInterval(interval)}), at {formatUsd(costUsd)} a run
      </p>
    </>
  );
  return costUsd === null
    ? []
    : [{ cost: costUsd, rate, runs, whiskers: [rate - interval[0], interval[1] - rate], note }];
}

/** Prices lie orders of magnitude apart, so the axis is logarithmic unless something is free. */
function costScale(costs: number[]): { scale?: "log"; domain?: [number, number]; ticks?: number[] } {
  const [low, high] = [Math.min(...costs) / 1.5, Math.max(...costs) * 1.5];
  if (low === 0) return {};
  const ticks: number[] = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++)
    ticks.push(...[1, 2, 5].map((digit) => digit * 10 ** power));
  return { scale: "log", domain: [low, high], ticks: ticks.filter((tick) => tick >= low && tick <= high) };
}
