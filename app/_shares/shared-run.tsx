import { FlaskConical } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { FindingDetail } from "@/app/_findings/finding-detail";
import { FindingsTable } from "@/app/_findings/findings-table";
import { AgentTree } from "@/app/_runs/agent-tree";
import { CallStateIcon, stateOf } from "@/app/_runs/call-status";
import { ExcerptView } from "@/app/_runs/excerpt-view";
import { AgentsStat, describeActivity, TokensStat } from "@/app/_runs/run-figures";
import { isStepId, withSteps } from "@/app/_runs/step-rows";
import { timeScale } from "@/app/_runs/time-scale";
import { WaterfallLegend } from "@/app/_runs/waterfall";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { LongText } from "@/app/_ui/long-text";
import { Section } from "@/app/_ui/page-frame";
import { Stat, Stats } from "@/app/_ui/stat";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { hasEnded, isLive } from "@/server/core/runs/run-status";
import type { CallSummary } from "@/server/core/runs/run-view";
import type { SharedRun } from "@/server/core/share-view";
import { type Selection, SharedDetails } from "./shared-details";
import { WorkHeading, WorkNotice } from "./shared-heading";

const NO_PHASES: string[] = [];

interface SharedRunProps extends Selection {
  run: SharedRun;
  clockMs: number;
}

export function SharedRunView({ run, clockMs, ...selection }: SharedRunProps): ReactNode {
  const { calls, details, startedAt } = run;
  const nowMs = run.endedAt === null ? clockMs : Date.parse(run.endedAt);
  const rows = useMemo(() => withSteps(calls, run.steps), [calls, run.steps]);
  const scale = useMemo(() => timeScale(rows, [], nowMs), [rows, nowMs]);
  return (
    <>
      <WorkHeading work={run} description={run.description} dryRun={run.dryRun} />
      {startedAt !== null && (
        <Stats>
          <AgentsStat tally={run.agents} />
          <Stat label="Cost" value={formatUsd(run.usage.costUsd)} />
          <TokensStat tokens={run.usage} />
          <Stat label="Elapsed" value={formatDuration(Math.max(0, nowMs - Date.parse(startedAt)))}>
            {isLive(run.status) ? describeActivity(calls) : run.attempt > 1 && `in ${run.attempt} attempts`}
          </Stat>
        </Stats>
      )}
      <WorkNotice work={run}>{details?.error && <LongText text={details.error} />}</WorkNotice>
      {run.dryRun && (
        <Callout tone="neutral" icon={FlaskConical}>
          This is a dry run: no model was asked, and every answer is a placeholder.
        </Callout>
      )}
      {details && details.findings.length > 0 && (
        <Section title="Findings">
          <div className="h-[max(60dvh,24rem)]">
            <FindingsTable
              findings={details.findings}
              detailOf={(finding) => <FindingDetail finding={finding} />}
            />
          </div>
        </Section>
      )}
      {details?.result && (
        <Section title="Result">
          <Card className="p-4">
            <ExcerptView excerpt={details.result} />
          </Card>
        </Section>
      )}
      {rows.length > 0 && (
        <Section title="Agents">
          <Card className="flex max-h-[max(70dvh,20rem)] flex-col overflow-hidden">
            <AgentTree
              calls={rows}
              declaredPhases={hasEnded(run.status) ? NO_PHASES : run.phases}
              scale={scale}
              nowMs={nowMs}
              selectedId={selection.item === null ? null : String(selection.item)}
              onSelect={(id) => (isStepId(id) ? undefined : selection.onSelect(Number(id)))}
            />
            <WaterfallLegend />
          </Card>
        </Section>
      )}
      {details && (
        <SharedDetails
          title="Prompts and answers"
          page={details.page}
          total={calls.length}
          headOf={(number) => <AgentHead call={calls[number - 1]} />}
          {...selection}
        />
      )}
    </>
  );
}

function AgentHead({ call }: { call: CallSummary | undefined }): ReactNode {
  return (
    call && (
      <>
        <CallStateIcon state={stateOf(call)} />
        <span className="one-line font-medium">{call.label}</span>
        <span className="shrink-100 one-line text-fg-subtle">in {call.phase}</span>
      </>
    )
  );
}
