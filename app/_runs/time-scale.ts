import type { CallSummary } from "@/server/core/runs/run-view";
import type { TreeCall } from "./step-rows";

export interface Span {
  fromMs: number;
  toMs: number;
}

export interface TimeScale {
  /** Where a moment falls, from 0 to 100. */
  percentAt: (timeMs: number) => number;
  /** The idle stretches, which are drawn narrow. */
  folds: Span[];
  ticks: { percent: number; offsetMs: number }[];
}

const MIN_FOLD_MS = 5000;
/** A gap folds when it is longer than this share of the time in which agents worked. */
const MIN_FOLD_SHARE = 0.25;
const FOLDED_SHARE = 0.04;
const MAX_TICKS = 5;
const TICK_STEPS_MS = [
  0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600,
].map((seconds) => seconds * 1000);
/** A tick's label needs this much room before the edge. */
const LAST_TICK_PERCENT = 88;

/** When a call was at work. One that was interrupted ends at its last sign of life. */
export function workSpan(call: CallSummary, nowMs: number): Span | null {
  if (call.startedAt === null) return null;
  const fromMs = Date.parse(call.startedAt);
  const end = call.endedAt ?? (call.status === "running" ? null : (call.lastActivityAt ?? call.startedAt));
  return { fromMs, toMs: Math.max(fromMs, end === null ? nowMs : Date.parse(end)) };
}

/** Lays `calls` out from first to last. `breaks` are the times between attempts, which a call can span. */
export function timeScale(calls: TreeCall[], breaks: Span[], nowMs: number): TimeScale {
  // The wait for a person's answer may take days, and folds like any idle time.
  const busy = calls.map((call) => (call.step?.kind === "ask" ? { ...call, startedAt: call.endedAt } : call));
  const work = merge(busy.flatMap((call) => workSpan(call, nowMs) ?? []));
  const startMs = calls.reduce((first, call) => Math.min(first, Date.parse(call.queuedAt)), nowMs);
  const endMs = Math.max(work.at(-1)?.toMs ?? nowMs, startMs + 1);
  const gaps = work.map((span, index) => ({ fromMs: work[index - 1]?.toMs ?? startMs, toMs: span.fromMs }));
  const idle = merge([...gaps, ...breaks.filter(({ fromMs, toMs }) => fromMs >= startMs && toMs <= endMs)]);
  const busyMs = Math.max(1, endMs - startMs - totalMs(idle));
  const folds = idle.filter((gap) => lengthMs(gap) > Math.max(MIN_FOLD_MS, busyMs * MIN_FOLD_SHARE));

  const unfoldedMs = endMs - startMs - totalMs(folds);
  const foldMs = Math.max(1, unfoldedMs * FOLDED_SHARE);
  const widthMs = unfoldedMs + folds.length * foldMs;
  function percentAt(timeMs: number): number {
    const savedMs = folds.reduce((sum, fold) => {
      const passed = Math.min(1, Math.max(0, (timeMs - fold.fromMs) / lengthMs(fold)));
      return sum + passed * (lengthMs(fold) - foldMs);
    }, 0);
    return Math.min(100, Math.max(0, (100 * (timeMs - startMs - savedMs)) / widthMs));
  }

  const stepMs = TICK_STEPS_MS.find((step) => widthMs / step <= MAX_TICKS) ?? widthMs / MAX_TICKS;
  const ticks: TimeScale["ticks"] = [];
  for (
    let timeMs = startMs;
    percentAt(timeMs) <= LAST_TICK_PERCENT;
    timeMs = stepOver(folds, timeMs, stepMs)
  ) {
    ticks.push({ percent: percentAt(timeMs), offsetMs: timeMs - startMs });
  }
  return { percentAt, folds, ticks };
}

/** The moment one step later, not counting the time that is folded away. */
function stepOver(folds: Span[], timeMs: number, stepMs: number): number {
  return folds.reduce(
    (nextMs, fold) => (fold.fromMs >= timeMs && fold.fromMs < nextMs ? nextMs + lengthMs(fold) : nextMs),
    timeMs + stepMs,
  );
}

function lengthMs({ fromMs, toMs }: Span): number {
  return toMs - fromMs;
}

function totalMs(spans: Span[]): number {
  return spans.reduce((sum, span) => sum + lengthMs(span), 0);
}

function merge(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const span of spans.toSorted((first, second) => first.fromMs - second.fromMs)) {
    const last = merged.at(-1);
    if (last && span.fromMs <= last.toMs) last.toMs = Math.max(last.toMs, span.toMs);
    else merged.push({ ...span });
  }
  return merged;
}
