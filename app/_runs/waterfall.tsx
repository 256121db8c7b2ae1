import type { ReactNode } from "react";
import { cn } from "@/app/_ui/cn";
import { formatDuration } from "@/server/core/text/format";
import type { CallSummary } from "@/server/core/runs/run-view";
import { type CallState, stateOf } from "./call-status";
import { type Span, type TimeScale, workSpan } from "./time-scale";

// Height and pattern tell the bars apart, and not color alone.
const BARS: Record<CallState, string> = {
  queued: "h-0.5 bg-line-strong",
  waiting:
    "h-3 bg-warning-soft bg-[repeating-linear-gradient(135deg,var(--color-warning)_0_1.5px,transparent_1.5px_5px)]",
  working: "h-3 bg-info",
  answered: "h-3 bg-success/70",
  done: "h-3 bg-success/70",
  reused: "h-3 border border-success",
  failed: "h-3 bg-danger/85",
  unfinished: "h-3 bg-line-strong",
};

const LEGEND: CallState[] = ["queued", "waiting", "working", "answered", "reused", "failed"];

function Bar(props: { span: Span; scale: TimeScale; className: string; title?: string }): ReactNode {
  const { span, scale, className, title } = props;
  const left = scale.percentAt(span.fromMs);
  return (
    <span
      title={title}
      className={cn("absolute top-1/2 min-w-0.5 -translate-y-1/2 rounded-[3px]", className)}
      style={{ left: `${left}%`, width: `${scale.percentAt(span.toMs) - left}%` }}
    />
  );
}

export function CallBars({
  call,
  scale,
  nowMs,
}: {
  call: CallSummary;
  scale: TimeScale;
  nowMs: number;
}): ReactNode {
  const state = stateOf(call);
  const work = workSpan(call, nowMs);
  const queue = {
    fromMs: Date.parse(call.queuedAt),
    toMs: work?.fromMs ?? (call.endedAt ? Date.parse(call.endedAt) : nowMs),
  };
  const bar = (span: Span, look: CallState, title?: string): ReactNode => (
    <Bar span={span} scale={scale} className={BARS[look]} title={title} />
  );
  // Only the sum of a call's past waits is known, so it is drawn in one piece at the start.
  const waited = work && { ...work, toMs: Math.min(work.toMs, work.fromMs + call.waitedMs) };
  const workLook = state === "waiting" ? "working" : state === "queued" ? "unfinished" : state;
  return (
    <>
      {bar(queue, "queued", `Queued for ${formatDuration(Math.max(0, queue.toMs - queue.fromMs))}`)}
      {work && bar(work, workLook)}
      {waited &&
        call.waitedMs > 0 &&
        state !== "reused" &&
        bar(waited, "waiting", `Waited ${formatDuration(call.waitedMs)} in all`)}
      {work &&
        state === "waiting" &&
        bar(
          { ...work, fromMs: Math.max(work.fromMs, Date.parse(call.lastActivityAt ?? call.queuedAt)) },
          "waiting",
        )}
    </>
  );
}

/** From the start of a phase's first agent to the end of its last. */
export function phaseSpan(calls: CallSummary[], nowMs: number): Span | null {
  const spans = calls.flatMap((call) => workSpan(call, nowMs) ?? []);
  if (spans.length === 0) return null;
  return spans.reduce((all, span) => ({
    fromMs: Math.min(all.fromMs, span.fromMs),
    toMs: Math.max(all.toMs, span.toMs),
  }));
}

export function PhaseBar({ span, scale }: { span: Span; scale: TimeScale }): ReactNode {
  return <Bar span={span} scale={scale} className="h-1 bg-fg-subtle/60" />;
}

export function TimeAxis({ scale }: { scale: TimeScale }): ReactNode {
  return scale.ticks.map(({ percent, offsetMs }) => (
    <span
      key={offsetMs}
      className="absolute inset-y-0 flex items-center border-l pl-1 whitespace-nowrap @max-3xl:even:hidden"
      style={{ left: `${percent}%` }}
    >
      {offsetMs === 0 ? "0" : formatDuration(offsetMs)}
    </span>
  ));
}

/** The lines and folds behind one row's bars. */
export function TimeGrid({ scale }: { scale: TimeScale }): ReactNode {
  return (
    <>
      {scale.ticks.map(({ percent, offsetMs }) => (
        <span
          key={offsetMs}
          className="absolute inset-y-0 border-l border-line/70"
          style={{ left: `${percent}%` }}
        />
      ))}
      {scale.folds.map((fold) => (
        <Bar
          key={fold.fromMs}
          span={fold}
          scale={scale}
          className="z-1 h-full rounded-none border-x border-dashed border-line-strong bg-muted"
          title={`Idle for ${formatDuration(fold.toMs - fold.fromMs)}`}
        />
      ))}
    </>
  );
}

export function WaterfallLegend(): ReactNode {
  const entries = LEGEND.map((state) => (
    <span key={state} className="flex items-center gap-1.5 capitalize">
      <span className={cn("max-h-2.5 w-3.5 rounded-xs", BARS[state])} />
      {state}
    </span>
  ));
  return (
    <p aria-hidden className="flex shrink-0 flex-wrap gap-x-3.5 border-t px-3 py-1.5 text-xs text-fg-subtle">
      {entries}
    </p>
  );
}
