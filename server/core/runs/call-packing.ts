/** A live page is sent every call of a run. Most fields of most calls are blank, and are left out on the way. */
import type { CallSummary } from "./run-view";

const BLANK = {
  model: null,
  isReused: false,
  origin: null,
  whyRan: null,
  cause: null,
  category: null,
  error: null,
  tries: 0,
  waitingFor: null,
  waitingUntil: null,
  waitedMs: 0,
  branch: null,
  turns: 0,
  usage: { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, costUsd: 0 },
  startedAt: null,
  lastActivityAt: null,
  endedAt: null,
} satisfies Partial<CallSummary>;

const BLANKS = new Map<string, unknown>(Object.entries(BLANK));
const BLANK_USAGE = Object.entries(BLANK.usage) as [keyof typeof BLANK.usage, number][];

export type PackedCall = Omit<CallSummary, keyof typeof BLANK> & Partial<CallSummary>;

export function packCall(call: CallSummary): PackedCall {
  const hasUsage = BLANK_USAGE.some(([figure, blank]) => call.usage[figure] !== blank);
  const filled = Object.entries(call).filter(([field, value]) =>
    field === "usage" ? hasUsage : BLANKS.get(field) !== value,
  );
  return Object.fromEntries(filled) as PackedCall;
}

export function unpackCall(call: PackedCall): CallSummary {
  return { ...BLANK, ...call };
}
