import type { ReactNode } from "react";
import { StatusBadge } from "@/app/_work/status-badge";
import { Card } from "@/app/_ui/card";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import type { RunSummary } from "@/server/core/runs/run-view";
import type { History } from "./use-history";

export function HistoryTab({ run, history }: { run: RunSummary; history: History }): ReactNode {
  const head = (
    <>
      <Th className="w-20 max-sm:hidden">Attempt</Th>
      <Th className="w-40">Status</Th>
      <Th>What happened</Th>
      <Th numeric>When</Th>
    </>
  );
  return (
    <Card className="overflow-y-auto">
      <Table label="History" head={head}>
        {history.map((event, index) => (
          <Tr key={index}>
            <Td className="text-fg-muted max-sm:hidden">{event.attempt}</Td>
            <Td>
              <StatusBadge status={event.status} />
            </Td>
            <Td className="wrap-anywhere">{describeEvent(event, run.dryRun)}</Td>
            <Td numeric className="text-fg-muted">
              <RelativeTime time={event.at} />
            </Td>
          </Tr>
        ))}
      </Table>
    </Card>
  );
}

function describeEvent({ status, attempt, reason, by }: History[number], dryRun: boolean): string {
  const who = by ?? "Muster";
  if (status === "awaiting-approval") return `Proposed by ${who}`;
  if (status === "running") return `${attempt > 1 ? "Resumed" : dryRun ? "Started" : "Approved"} by ${who}`;
  return reason ?? "The script returned";
}
