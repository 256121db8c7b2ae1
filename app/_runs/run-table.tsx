"use client";

import type { ReactNode } from "react";
import { MeasurementRow } from "@/app/_measurements/measurement-row";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { describeCounts } from "@/server/core/findings/finding";
import { formatUsd } from "@/server/core/text/format";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import { describeRef } from "@/server/core/runs/pinned-ref";
import type { RunSummary } from "@/server/core/runs/run-view";
import { truncate } from "@/server/core/text/text";
import { Elapsed, TallyBar } from "./run-figures";
import { DryRunBadge, StatusBadge } from "@/app/_work/status-badge";

/** A measurement stands for all its trials. */
export type RunTableRow = RunSummary | MeasurementSummary;

/** Put it in a Card. */
export function RunTable({ label, runs }: { label: string; runs: RunTableRow[] }): ReactNode {
  const head = (
    <>
      <Th>Workflow</Th>
      <Th className="w-42 max-sm:w-40">Status</Th>
      <Th className="w-40 max-lg:hidden">Agents</Th>
      <Th numeric className="w-22 max-sm:hidden">
        Cost
      </Th>
      <Th numeric className="w-26 max-xl:hidden">
        Duration
      </Th>
      <Th className="w-32 max-xl:hidden">Started by</Th>
      <Th numeric className="w-22 max-sm:hidden">
        Created
      </Th>
    </>
  );
  return (
    <Table label={label} head={head} className="table-fixed">
      {runs.map((run) =>
        "plannedRuns" in run ? (
          <MeasurementRow key={run.id} measurement={run} />
        ) : (
          <RunRow key={run.id} run={run} />
        ),
      )}
    </Table>
  );
}

const NOTE_CHARACTERS = 160;

function RunRow({ run }: { run: RunSummary }): ReactNode {
  const { agents } = run;
  const hasStarted = run.startedAt !== null;
  const note = run.reason ?? (isLive(run.status) ? run.phase : null);
  return (
    <Tr>
      <Td className="h-13">
        <div className="flex items-center gap-2">
          <RowLink href={`/runs/${run.id}`} className="one-line">
            {run.workflow}
          </RowLink>
          {run.dryRun && <DryRunBadge />}
        </div>
        <p className="one-line text-xs text-fg-subtle">
          <RelativeTime time={run.createdAt} className="sm:hidden" />
          <span className="font-mono max-sm:hidden">{run.id}</span>
          {run.ref && ` · ${describeRef(run.ref)}`}
          {run.attempt > 1 && ` · attempt ${run.attempt}`}
          {run.findings &&
            run.findings.total + run.findings.fixed > 0 &&
            ` · ${describeCounts(run.findings)}`}
          {note && ` · ${truncate(note, NOTE_CHARACTERS)}`}
        </p>
      </Td>
      <Td>
        <StatusBadge status={run.status} />
      </Td>
      <Td className="max-lg:hidden">
        {hasStarted && (
          <div className="flex items-center gap-2">
            <TallyBar tally={agents} className="w-16 shrink-0" />
            <span className="text-xs text-fg-muted tabular-nums">
              {agents.answered}/{agents.total}
            </span>
          </div>
        )}
      </Td>
      <Td numeric className="max-sm:hidden">
        {hasStarted ? formatUsd(run.usage.costUsd) : "–"}
      </Td>
      <Td numeric className="text-fg-muted max-xl:hidden">
        <Elapsed {...run} />
      </Td>
      <Td className="truncate text-fg-muted max-xl:hidden">{run.proposedBy}</Td>
      <Td numeric className="text-fg-muted max-sm:hidden">
        <RelativeTime time={run.createdAt} />
      </Td>
    </Tr>
  );
}
