import type { ReactNode } from "react";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { strictTally } from "@/server/core/measurements/measurement-figures";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import { wilsonInterval } from "@/server/core/statistics/rates";
import { measurementHref } from "./links";
import { ProgressBar } from "./measurement-status";
import { Rate } from "./rate";

/** As the leaderboard ranks them, but not while trials run, when rows would move under the pointer. */
export function rankVariants(measurements: readonly MeasurementSummary[]): readonly MeasurementSummary[] {
  if (measurements.some(({ status }) => isLive(status))) return measurements;
  const bound = (measurement: MeasurementSummary): number => wilsonInterval(strictTally(measurement))[0];
  const cost = ({ costPerSuccessUsd }: MeasurementSummary): number => costPerSuccessUsd ?? Number.MAX_VALUE;
  return measurements.toSorted((a, b) => bound(b) - bound(a) || cost(a) - cost(b));
}

export function VariantTable(props: {
  ranked: readonly MeasurementSummary[];
  currentId?: string;
}): ReactNode {
  const head = (
    <>
      <Th>Model</Th>
      <Th>Success rate</Th>
      <Th numeric>Per success</Th>
      <Th numeric className="max-sm:hidden">
        Median
      </Th>
    </>
  );
  return (
    <Table label="Models and runtimes" head={head}>
      {props.ranked.map((measurement, position) => (
        <Tr key={measurement.id} className={measurement.id === props.currentId ? "bg-subtle" : undefined}>
          <Td className="wrap-anywhere">
            <span className="mr-2 text-fg-subtle tabular-nums">{position + 1}</span>
            <RowLink href={measurementHref(measurement.id)}>{measurement.variant ?? "No model"}</RowLink>
            {isLive(measurement.status) && <ProgressBar progress={measurement} className="mt-1" />}
          </Td>
          <Td>
            <Rate figures={measurement} />
          </Td>
          <Td numeric>{formatUsd(measurement.costPerSuccessUsd)}</Td>
          <Td numeric className="text-fg-muted max-sm:hidden">
            {formatDuration(measurement.medianDurationMs)}
          </Td>
        </Tr>
      ))}
    </Table>
  );
}
