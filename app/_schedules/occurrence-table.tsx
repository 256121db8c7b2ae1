import { useQuery } from "@tanstack/react-query";
import { SkipForward, Trash2, X } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Rate } from "@/app/_measurements/rate";
import { StatusBadge } from "@/app/_work/status-badge";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { QueryState } from "@/app/_ui/query-state";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatFiring } from "@/server/core/schedules/cron";
import {
  describeOccurrence,
  describeRunResult,
  type OccurrenceView,
  type ScheduleView,
} from "@/server/core/schedules/schedule-view";
import { workHref } from "@/server/core/work/work-kind";

const REFRESH_MS = 3000;

export function OccurrenceTable({ schedule }: { schedule: ScheduleView }): ReactNode {
  const { id, workflow, kind, timezone } = schedule;
  const query = useQuery(
    useTRPC().schedules.occurrences.queryOptions({ id }, { refetchInterval: REFRESH_MS }),
  );
  const head = (
    <>
      <Th>Due</Th>
      <Th>Outcome</Th>
      <Th>{kind === "run" ? "Result" : "Success rate"}</Th>
    </>
  );
  return (
    <Card>
      <QueryState query={query}>
        {(occurrences) => (
          <Table label={`History of ${workflow}`} head={head}>
            {occurrences.map((occurrence) => {
              const { dueAt, measurement, run } = occurrence;
              const work = measurement ?? run;
              const due = formatFiring(dueAt, timezone);
              return (
                <Tr key={dueAt}>
                  <Td className="tabular-nums sm:whitespace-nowrap">
                    {work ? <RowLink href={workHref(kind, work.id)}>{due}</RowLink> : due}
                  </Td>
                  <Td>
                    <div className="flex flex-wrap items-center gap-x-2 text-fg-muted wrap-anywhere">
                      <Outcome {...occurrence} />
                      {describeOccurrence(occurrence)}
                    </div>
                  </Td>
                  <Td>
                    {measurement && measurement.runs > 0 && <Rate figures={measurement} />}
                    {run?.startedAt && describeRunResult(run)}
                  </Td>
                </Tr>
              );
            })}
          </Table>
        )}
      </QueryState>
    </Card>
  );
}

function Outcome({ outcome, measurement, run }: OccurrenceView): ReactNode {
  const work = measurement ?? run;
  if (work) return <StatusBadge status={work.status} />;
  if (outcome === "started" || outcome === "asked") return <Badge icon={Trash2}>Deleted</Badge>;
  return outcome === "failed" ? (
    <Badge tone="danger" icon={X}>
      Could not start
    </Badge>
  ) : (
    <Badge icon={SkipForward}>Skipped</Badge>
  );
}
