"use client";

import type { ReactNode } from "react";
import { CartesianGrid, ErrorBar, LabelList, Scatter, ScatterChart, Tooltip, XAxis, YAxis } from "recharts";
import { Card } from "@/app/_ui/card";
import { ACCENT, AXIS, ChartFrame, ChartNote, GRID, QUARTERS } from "@/app/_ui/chart-parts";
import { Section } from "@/app/_ui/page-frame";
import { formatUsd } from "@/server/core/text/format";
import { formatRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { Rate } from "./rate";
import { rankVariants, VariantTable } from "./variant-table";

interface SideBySideProps {
  title?: string;
  /** Of one workflow, each on another model or runtime. */
  measurements: readonly MeasurementSummary[];
  currentId?: string;
}

/** Success rate against cost per success. Nothing unless there are several. */
export function SideBySide({ title = "Side by side", measurements, currentId }: SideBySideProps): ReactNode {
  if (measurements.length < 2) return null;
  const ranked = rankVariants(measurements);
  const points = ranked.flatMap((measurement, position) => {
    const { successRate: rate, costPerSuccessUsd: cost, interval, variant } = measurement;
    if (rate === null || cost === null) return [];
    const note = (
      <>
        <p className="font-medium">{variant}</p>
        <Rate figures={measurement} />
        <p className="text-fg-muted">{formatUsd(cost)} per success</p>
      </>
    );
    return [{ rank: position + 1, rate, cost, note, whiskers: [rate - interval[0], interval[1] - rate] }];
  });
  return (
    <Section title={title} description="Success rate against cost per success, for each model and runtime.">
      <Card className="grid items-start xl:auto-cols-fr xl:grid-flow-col">
        <VariantTable ranked={ranked} currentId={currentId} />
        {points.length > 1 && (
          <ChartFrame
            label="Success rate against cost per success"
            className="h-full min-h-60 p-3 max-xl:h-60 max-xl:border-t xl:border-l"
          >
            <ScatterChart
              responsive
              className="size-full"
              title="Success rate against cost per success"
              margin={{ top: 12, right: 28, bottom: 16 }}
            >
              <CartesianGrid {...GRID} />
              <XAxis
                {...AXIS}
                type="number"
                dataKey="cost"
                tickFormatter={formatUsd}
                label={{
                  ...AXIS.tick,
                  value: "Cost per success (top left is best)",
                  position: "bottom",
                  offset: 0,
                }}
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
              <Tooltip content={<ChartNote />} cursor={false} isAnimationActive={false} />
              <Scatter data={points} fill={ACCENT} isAnimationActive={false}>
                <ErrorBar
                  dataKey="whiskers"
                  direction="y"
                  stroke={ACCENT}
                  strokeWidth={1}
                  isAnimationActive={false}
                />
                <LabelList dataKey="rank" position="right" fill="var(--color-fg)" fontSize={12} />
              </Scatter>
            </ScatterChart>
          </ChartFrame>
        )}
      </Card>
    </Section>
  );
}
