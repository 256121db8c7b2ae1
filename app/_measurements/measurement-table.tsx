import type { ReactNode } from "react";
import { StatusBadge } from "@/app/_work/status-badge";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { rankCategories } from "@/server/core/categories/category";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";
import { type MeasurementRole, roleOf } from "@/server/core/measurements/measurement-role";
import { CategoryBadge } from "./category-bars";
import { measurementHref } from "./links";
import { BaselineBadge } from "./measurement-status";
import { Rate } from "./rate";

interface MeasurementTableProps {
  label: string;
  /** Of one workflow. */
  measurements: readonly MeasurementSummary[];
  baselineId?: string;
  action: (measurement: MeasurementSummary) => ReactNode;
}

/** Put it in a Card. */
export function MeasurementTable({
  label,
  measurements,
  baselineId,
  action,
}: MeasurementTableProps): ReactNode {
  const head = (
    <>
      <Th>Measurement</Th>
      <Th className="sm:w-36">Success rate</Th>
      <Th className="w-32 max-lg:hidden">Top failure</Th>
      <Th numeric className="w-24 max-lg:hidden">
        Median
      </Th>
      <Th numeric className="w-28 max-md:hidden">
        Per success
      </Th>
      <Th className="w-px">
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Table label={label} head={head}>
      {measurements.map((measurement) => {
        const { id, status, runs } = measurement;
        const [topFailure] = rankCategories(measurement.categories);
        return (
          <Tr key={id}>
            <Td className="h-13">
              <div className="flex flex-wrap items-center gap-x-2">
                <RowLink href={measurementHref(id)}>{count(measurement.plannedRuns, "trial")}</RowLink>
                {status !== "completed" && <StatusBadge status={status} />}
                {id === baselineId && <BaselineBadge />}
              </div>
              <p className="text-xs text-fg-subtle wrap-anywhere">
                <RelativeTime time={measurement.createdAt} /> · {describeOrigin(measurement)}
              </p>
            </Td>
            <Td>{runs > 0 && <Rate figures={measurement} />}</Td>
            <Td className="max-lg:hidden">{topFailure && <CategoryBadge category={topFailure} />}</Td>
            <Td numeric className="text-fg-muted max-lg:hidden">
              {runs > 0 && formatDuration(measurement.medianDurationMs)}
            </Td>
            <Td numeric className="text-fg-muted max-md:hidden">
              {runs > 0 && formatUsd(measurement.costPerSuccessUsd)}
            </Td>
            <Td className="text-right [&>*]:relative">{action(measurement)}</Td>
          </Tr>
        );
      })}
    </Table>
  );
}

const ORIGINS: Record<Exclude<MeasurementRole["name"], "standing">, string> = {
  settlement: "settles a comparison",
  rival: "part of a comparison",
  "optimization-side": "part of an optimization",
  imported: "imported",
};

function describeOrigin(measurement: MeasurementSummary): string {
  const { proposedBy, variant } = measurement;
  const role = roleOf(measurement);
  const source = role.name !== "standing" ? ORIGINS[role.name] : role.scheduleId ? "scheduled" : proposedBy;
  return variant ? `${source} · ${variant}` : source;
}
