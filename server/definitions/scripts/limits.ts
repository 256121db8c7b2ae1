export const MIB = 1024 * 1024;

export const MAX_SCRIPT_BYTES = 512 * 1024;
export const MAX_ARGS_BYTES = 1 * MIB;
/** For brackets in a script, and for arrays and objects in `args`, a schema or a result. */
export const MAX_NESTING = 200;
/** For a phase's title, an agent's label, and the name of a model or a profile. */
export const MAX_TITLE_LENGTH = 200;

export interface SandboxLimits {
  memoryBytes: number;
  /** How long a script may compute before it next waits. */
  busyMs: number;
  resultBytes: number;
  /** Per `parallel()` or `pipeline()`. */
  entries: number;
  promptLength: number;
  /** Calls of `agent()` and `workflow()` that have no answer yet, and the characters that they hold. */
  waitingCalls: number;
  waitingLength: number;
  childWorkflows: number;
  /** Calls of `shell()`, `glob()` and `ask()`. */
  steps: number;
  timers: number;
  /** Timers that may fire in a row while no agent works. */
  idleTimers: number;
  logLineLength: number;
  /** The log keeps this much and drops the rest. */
  logLines: number;
  logLength: number;
  /** Lines that a script may log before it next waits. */
  logBurst: number;
}

export const SANDBOX_LIMITS: SandboxLimits = {
  memoryBytes: 256 * MIB,
  busyMs: 30_000,
  resultBytes: 64 * MIB,
  entries: 10_000,
  promptLength: 8_000_000,
  waitingCalls: 30_000,
  waitingLength: 256_000_000,
  childWorkflows: 10_000,
  steps: 30_000,
  timers: 100_000,
  idleTimers: 2_000,
  logLineLength: 10_000,
  logLines: 50_000,
  logLength: 16_000_000,
  logBurst: 100_000,
};

export function formatBytes(bytes: number): string {
  return bytes >= MIB ? `${Number((bytes / MIB).toFixed(1))} MiB` : `${Math.ceil(bytes / 1024)} KiB`;
}

/** Goes level by level, since the values that it exists to refuse would overflow the stack. */
export function isNestedTooDeeply(value: unknown): boolean {
  const isContainer = (entry: unknown): entry is object => typeof entry === "object" && entry !== null;
  let level = [value].filter(isContainer);
  for (let depth = 0; level.length > 0; depth++) {
    if (depth === MAX_NESTING) return true;
    level = level.flatMap((container) => Object.values(container).filter(isContainer));
  }
  return false;
}
