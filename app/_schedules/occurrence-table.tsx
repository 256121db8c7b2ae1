import { useQuery } from "@tanstack/react-query";
import { SkipForward, X } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { measurementHref } from "@/app/_measurements/links";
import { Rate } from "@/app/_measurements/rate";
import { StatusBadge } from "@/app/_work/status-badge";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { QueryState } from "@/app/_ui/query-state";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatFiring } from "@/server/core/schedules/cron";
import {
  describeOccurrence,
  type OccurrenceView,
  type ScheduleView,
} from "@/server/core/schedules/schedule-view";

const REFRESH_MS = 3000;

export function OccurrenceTable({ schedule }: { schedule: ScheduleView }): ReactNode {
  const { id, workflow, timezone } = schedule;
  const query = useQuery(
    useTRPC().schedules.occurrences.queryOptions({ id }, { refetchInterval: REFRESH_MS }),
  );
  const head = (
    <>
      <Th>Due</Th>
      <Th>Outcome</Th>
      <Th>Success rate</Th>
    </>
  );
  return (
    <Card>
      <QueryState query={query}>
        {(occurrences) => (
          <Table label={`History of ${workflow}`} head={head}>
            {occurrences.map((occurrence) => {
              const { dueAt, measurement } = occurrence;
              const due = formatFiring(dueAt, timezone);
              return (
                <Tr key={dueAt}>
                  <Td className="tabular-nums sm:whitespace-nowrap">
                    {measurement ? <RowLink href={measurementHref(measurement.id)}>{due}</RowLink> : due}
                  </Td>
                  <Td>
                    <div className="flex flex-wrap items-center gap-x-2 text-fg-muted wrap-anywhere">
                      <Outcome {...occurrence} />
                      {describeOccurrence(occurrence)}
                    </div>
                  </Td>
                  <Td>{measurement && measurement.runs > 0 && <Rate figures={measurement} />}</Td>
                </Tr>
              );
            })}
          </Table>
        )}
      </QueryState>
    </Card>
  );
}

function Outcome({ outcome, measurement }: OccurrenceView): ReactNode {
  if (measurement) return <StatusBadge status={measurement.status} />;
  return outcome === "failed" ? (
    <Badge tone="danger" icon={X}>
      Could not start
    </Badge>
  ) : (
    <Badge icon={SkipForward}>Skipped</Badge>
  );
}
