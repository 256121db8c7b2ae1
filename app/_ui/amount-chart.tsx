"use client";

import type { ReactNode } from "react";
import { Bar, BarChart, CartesianGrid, LabelList, Tooltip, XAxis, YAxis } from "recharts";
import { ACCENT, AXIS, ChartFrame, ChartNote, GRID } from "./chart-parts";

interface AmountsProps {
  label: string;
  bars: readonly { label: string; amount: number; note: ReactNode }[];
  className?: string;
}

const CURSOR = { fill: "var(--color-muted)" };
const ROW_PX = 32;

/** Amounts over time. */
export function ColumnChart(props: AmountsProps & { format: (amount: number) => string }): ReactNode {
  const { label, bars, format, className } = props;
  return (
    <ChartFrame label={label} className={className}>
      <BarChart responsive className="size-full" title={label} data={bars} margin={{ top: 20, right: 8 }}>
        <CartesianGrid {...GRID} vertical={false} />
        <XAxis {...AXIS} dataKey="label" minTickGap={32} tickMargin={8} />
        <YAxis {...AXIS} width="auto" tickFormatter={format} />
        <Tooltip content={<ChartNote />} cursor={CURSOR} isAnimationActive={false} />
        <Bar dataKey="amount" fill={ACCENT} radius={[3, 3, 0, 0]} maxBarSize={28} isAnimationActive={false} />
      </BarChart>
    </ChartFrame>
  );
}

/** Counts of what went wrong, one to a row. */
export function RankChart({ label, bars }: AmountsProps): ReactNode {
  return (
    <ChartFrame label={label} className="h-auto">
      <BarChart
        responsive
        layout="vertical"
        title={label}
        data={bars}
        style={{ width: "100%", height: ROW_PX * bars.length }}
        margin={{ right: 48 }}
      >
        <XAxis hide type="number" domain={[0, "dataMax"]} />
        <YAxis {...AXIS} type="category" dataKey="label" width={88} interval={0} className="font-mono" />
        <Tooltip content={<ChartNote />} cursor={CURSOR} isAnimationActive={false} />
        <Bar
          dataKey="amount"
          fill="var(--color-danger)"
          fillOpacity={0.75}
          radius={3}
          barSize={14}
          isAnimationActive={false}
        >
          <LabelList dataKey="amount" position="right" fill="var(--color-fg)" fillOpacity={1} fontSize={12} />
        </Bar>
      </BarChart>
    </ChartFrame>
  );
}
