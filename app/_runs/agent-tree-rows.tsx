import { ChevronRight, GitBranch } from "lucide-react";
import type { ReactNode } from "react";
import { cn } from "@/app/_ui/cn";
import { describeCachedShare } from "@/server/core/agents/usage";
import { formatDuration, formatTokens, formatUsd } from "@/server/core/text/format";
import type { CallSummary } from "@/server/core/runs/run-view";
import { CallStateIcon, describeRepair, stateOf } from "./call-status";
import { describeProgress, type Phase } from "./phases";
import { totalTokens } from "./run-figures";
import { STEP_LOOKS, type TreeCall } from "./step-rows";
import { type Span, type TimeScale, workSpan } from "./time-scale";
import { CallBars, PhaseBar, phaseSpan, TimeAxis, TimeGrid } from "./waterfall";

export interface Clock {
  scale: TimeScale;
  nowMs: number;
}

interface CellsProps {
  name: ReactNode;
  model?: ReactNode;
  tokens?: ReactNode;
  cost?: ReactNode;
  time?: ReactNode;
  timeline: ReactNode;
}

const FIGURE = "shrink-0 truncate text-xs text-fg-subtle tabular-nums";

/** The columns of every row. The lesser ones go as the pane narrows. */
function Cells({ name, model, tokens, cost, time, timeline }: CellsProps): ReactNode {
  return (
    <>
      <span className="flex w-1/2 shrink-0 items-center gap-1.5 @xl:w-[34%] @5xl:w-[28%]">{name}</span>
      <span className={cn(FIGURE, "w-40 @max-5xl:hidden")}>{model}</span>
      <span className={cn(FIGURE, "w-11 text-right @max-4xl:hidden")}>{tokens}</span>
      <span className={cn(FIGURE, "w-13 text-right @max-xl:hidden")}>{cost}</span>
      <span className={cn(FIGURE, "w-17 text-right @max-md:w-12")}>{time}</span>
      <span aria-hidden className="relative ml-1 h-full min-w-0 flex-1">
        {timeline}
      </span>
    </>
  );
}

export function HeadCells({ scale, action }: { scale: TimeScale; action: ReactNode }): ReactNode {
  return (
    <Cells
      name={action}
      model="Model"
      tokens="Tokens"
      cost="Cost"
      time="Time"
      timeline={<TimeAxis scale={scale} />}
    />
  );
}

function figuresOf(calls: CallSummary[], span: Span | null): Pick<CellsProps, "tokens" | "cost" | "time"> {
  const time = span && formatDuration(span.toMs - span.fromMs);
  if (calls.every((call) => call.turns === 0)) return { time };
  const isPriced = calls.every(({ usage }) => usage.costUsd !== null);
  return {
    time,
    tokens: formatTokens(calls.reduce((sum, { usage }) => sum + totalTokens(usage), 0)),
    cost: formatUsd(isPriced ? calls.reduce((sum, { usage }) => sum + (usage.costUsd ?? 0), 0) : null),
  };
}

export function PhaseCells({
  phase,
  isOpen,
  scale,
  nowMs,
}: Clock & { phase: Phase; isOpen: boolean }): ReactNode {
  const { title, calls, tally, state } = phase;
  const span = phaseSpan(calls, nowMs);
  const cached = describeCachedShare(calls.map(({ usage }) => usage));
  const name = (
    <>
      <ChevronRight
        className={cn(
          "size-3.5 shrink-0 text-fg-subtle",
          isOpen && "rotate-90",
          calls.length === 0 && "invisible",
        )}
      />
      <CallStateIcon state={state} />
      <span title={title} className="truncate font-medium">
        {title}
      </span>
      <span className={FIGURE}>{describeProgress(phase)}</span>
      {tally.failed > 0 && <span className="shrink-0 text-xs text-danger">{tally.failed} failed</span>}
      {cached && (
        <span
          title={`${cached} of this phase's input was read from the provider's cache`}
          className="shrink-100 truncate text-xs text-fg-subtle tabular-nums @max-md:hidden"
        >
          {cached} cached
        </span>
      )}
    </>
  );
  const timeline = (
    <>
      <TimeGrid scale={scale} />
      {span && <PhaseBar span={span} scale={scale} />}
    </>
  );
  return <Cells name={name} {...figuresOf(calls, span)} timeline={timeline} />;
}

/** Nothing for an agent. */
export function StepIcon({ call: { step } }: { call: TreeCall }): ReactNode {
  if (!step) return null;
  const { name, icon: Icon } = STEP_LOOKS[step.kind];
  return <Icon role="img" aria-label={name} className="size-3.5 shrink-0 text-fg-subtle" />;
}

export function CallCells({ call, scale, nowMs }: Clock & { call: TreeCall }): ReactNode {
  const repair = describeRepair(call);
  const name = (
    <>
      <span className="w-3.5 shrink-0 @xl:w-6" />
      <CallStateIcon state={stateOf(call)} />
      <StepIcon call={call} />
      <span title={call.label} className="truncate">
        {call.label}
      </span>
      {call.step && call.step.restarts > 0 && (
        <span className="shrink-0 text-xs text-warning">run again</span>
      )}
      {call.branch && (
        <GitBranch role="img" aria-label="Kept a branch" className="size-3.5 shrink-0 text-accent" />
      )}
      {call.origin && <span className="shrink-0 text-xs text-fg-subtle">taken</span>}
      {call.category && <span className="shrink-0 font-mono text-xs text-danger">{call.category}</span>}
      {repair && <span className="shrink-100 truncate text-xs text-warning">{repair}</span>}
    </>
  );
  const timeline = (
    <>
      <TimeGrid scale={scale} />
      <CallBars call={call} scale={scale} nowMs={nowMs} />
    </>
  );
  return (
    <Cells
      name={name}
      model={call.step?.outcome ?? call.model}
      {...figuresOf([call], workSpan(call, nowMs))}
      timeline={timeline}
    />
  );
}
