import { Gauge } from "lucide-react";
import type { ReactNode } from "react";
import { Elapsed } from "@/app/_runs/run-figures";
import { StatusBadge } from "@/app/_work/status-badge";
import { Badge } from "@/app/_ui/badge";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink, Td, Tr } from "@/app/_ui/table";
import { formatUsd } from "@/server/core/text/format";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { measurementHref } from "./links";
import { describeProgress, ProgressBar } from "./measurement-status";

/** All of a measurement's trials as one row of a RunTable. */
export function MeasurementRow({ measurement }: { measurement: MeasurementSummary }): ReactNode {
  const { id, variant, startedAt, createdAt, avgCostUsd, caps } = measurement;
  return (
    <Tr>
      <Td className="h-13">
        <div className="flex items-center gap-2">
          <RowLink href={measurementHref(id)} className="one-line">
            {measurement.workflow}
          </RowLink>
          <Badge icon={Gauge}>
            <span className="max-sm:sr-only">Measurement</span>
          </Badge>
        </div>
        <p className="one-line text-xs text-fg-subtle">
          {describeProgress(measurement)}
          {variant && ` · ${variant}`}
        </p>
      </Td>
      <Td>
        <StatusBadge status={measurement.status} />
      </Td>
      <Td className="max-lg:hidden">
        {startedAt && (
          <div className="flex items-center gap-2">
            <ProgressBar progress={measurement} className="w-16 shrink-0" />
            <span className="text-xs whitespace-nowrap text-fg-muted tabular-nums">
              {measurement.runs} tried
            </span>
          </div>
        )}
      </Td>
      <Td numeric className="max-sm:hidden">
        {startedAt ? formatUsd(avgCostUsd === null ? null : caps.spentUsd) : "–"}
      </Td>
      <Td numeric className="text-fg-muted max-xl:hidden">
        <Elapsed {...measurement} />
      </Td>
      <Td className="truncate text-fg-muted max-xl:hidden">{measurement.proposedBy}</Td>
      <Td numeric className="text-fg-muted max-sm:hidden">
        <RelativeTime time={createdAt} />
      </Td>
    </Tr>
  );
}
