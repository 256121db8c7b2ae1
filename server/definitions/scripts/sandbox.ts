import type { Worker } from "node:worker_threads";
import { errorMessage, systemCode } from "@/server/core/errors";
import type {
  Release,
  ScriptEffect,
  ScriptEnding,
  ScriptExecution,
  ScriptInput,
  ScriptStep,
} from "@/server/core/runs/script-protocol";
import { startBusyStopwatch } from "@/server/platform/awake-time";
import { packagePath } from "@/server/platform/package-root";
import { outOfMemoryMessage, tooBusyMessage } from "./faults";
import { SANDBOX_LIMITS, type SandboxLimits } from "./limits";

export type { SandboxLimits };

export interface ThreadData {
  tokenBudget: number | null;
  limits: SandboxLimits;
}

export type ThreadCommand =
  | { type: "start"; input: ScriptInput }
  | { type: "release"; ticket: number; release: Release; spentTokens: number };

/** The thread stops a busy script itself, and can name the line. The watchdog is for when it cannot. */
const WATCHDOG_GRACE_MS = 5000;
const WATCHDOG_INTERVAL_MS = 500;
/** Well above what the engine's own stack limit needs, so that the engine reports an overflow first. */
const THREAD_STACK_MB = 64;

let spareThread: Worker | undefined;

/** Starts the engine for a script that is about to run, while this thread does other things. */
export function prepareSandbox(): void {
  const thread = startThread({ tokenBudget: null, limits: SANDBOX_LIMITS });
  // The next thread will meet the same fault, and report it.
  const forget = (): void => void (spareThread = undefined);
  spareThread = thread.once("error", forget).once("exit", forget);
  thread.unref();
}

function takeSpareThread(): Worker | undefined {
  const thread = spareThread;
  spareThread = undefined;
  thread?.ref();
  return thread;
}

function startThread(workerData: ThreadData): Worker {
  // Turbopack would try to bundle the thread if it saw Worker imported.
  const threads = process.getBuiltinModule("node:worker_threads");
  return new threads.Worker(packagePath("dist", "sandbox-thread.js"), {
    workerData,
    env: {},
    execArgv: [],
    resourceLimits: { stackSizeMb: THREAD_STACK_MB },
  });
}

/** A step that has an ending holds no tickets, and every later step repeats that ending. */
export function openSandbox(input: ScriptInput, overrides?: Partial<SandboxLimits>): ScriptExecution {
  const limits = { ...SANDBOX_LIMITS, ...overrides };
  const { tokenBudget } = input;
  const spare = !overrides && tokenBudget === null ? takeSpareThread() : undefined;
  const thread = spare ?? startThread({ tokenBudget, limits });
  let ending: ScriptEnding | null = null;
  let sentAhead: ScriptEffect[][] = [];
  let deliver: ((step: ScriptStep) => void) | undefined;
  let lastStep: Promise<unknown> = Promise.resolve();

  function receive(step: ScriptStep): void {
    if (ending) return;
    ending = step.ending;
    if (ending) void thread.terminate();
    const effects = [...sentAhead, step.effects].flat();
    sentAhead = [];
    // What an ended script asked for last would only be started to be canceled.
    deliver?.({ ...step, effects: ending ? effects.filter((effect) => !("ticket" in effect)) : effects });
  }

  function fail(message: string): void {
    receive({ effects: [], ending: { type: "failed", error: { message, line: null } } });
  }

  async function exchange(command: ThreadCommand): Promise<ScriptStep> {
    if (ending) return { effects: [], ending };
    const readBusyMs = startBusyStopwatch();
    const watchdog = setInterval(() => {
      if (readBusyMs() > limits.busyMs + WATCHDOG_GRACE_MS) fail(tooBusyMessage(limits));
    }, WATCHDOG_INTERVAL_MS);
    const step = await new Promise<ScriptStep>((resolve) => {
      deliver = resolve;
      thread.postMessage(command);
    });
    clearInterval(watchdog);
    return step;
  }

  function send(command: ThreadCommand): Promise<ScriptStep> {
    const step = lastStep.then(() => exchange(command));
    lastStep = step;
    return step;
  }

  thread.on("message", (message: ScriptStep | ScriptEffect[]) => {
    if (Array.isArray(message)) sentAhead.push(message);
    else receive(message);
  });
  thread.on("exit", () => fail("The script's sandbox stopped unexpectedly."));
  thread.on("error", (error) => {
    const isOutOfMemory = systemCode(error) === "ERR_WORKER_OUT_OF_MEMORY";
    fail(isOutOfMemory ? outOfMemoryMessage(limits) : `The script's sandbox failed: ${errorMessage(error)}`);
  });

  return {
    start: () => send({ type: "start", input }),
    release: (ticket, release, spentTokens) => send({ type: "release", ticket, release, spentTokens }),
    async close() {
      fail("The script's sandbox was closed.");
      await thread.terminate();
    },
  };
}
