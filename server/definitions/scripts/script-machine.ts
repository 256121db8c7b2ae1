import type { QuickJSContext, QuickJSHandle } from "quickjs-emscripten-core";
import { errorMessage } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import type {
  Release,
  Script,
  ScriptEffect,
  ScriptEnding,
  ScriptInput,
  ScriptStep,
} from "@/server/core/runs/script-protocol";
import { truncate } from "@/server/core/text/text";
import { lineIn, outOfMemoryMessage, Refusal, thrownBy, tooBusyMessage } from "./faults";
import type { GuestCall, GuestSettings, HostReply, ReleaseKind, Thrown } from "./guest/bridge";
import { createDialect } from "./guest/dialect";
import { installEnvironment } from "./guest/environment";
import { createLink } from "./guest/link";
import { installWebGlobals } from "./guest/web-globals";
import { formatBytes, isNestedTooDeeply, MAX_NESTING, type SandboxLimits } from "./limits";
import { MARK, markedBody } from "./line-marks";
import { parseUrl } from "./parse-url";
import type { ScriptEngine } from "./script-engine";
import type { ScriptState } from "./script-state";

const JOBS_PER_BATCH = 100;
const MAX_INTERRUPTS = 3;
const MAX_ERROR_LENGTH = 4000;
/** Prompts leave the thread in batches of this size, so that it holds no copy of them all. */
const MAX_UNSENT_LENGTH = 2_000_000;
const STUCK =
  "The script waits for a promise that nothing can settle: no agent is at work and no timer is set. Look for a promise that is never resolved.";

type Argument = QuickJSHandle | string | number | undefined;

interface MachineThread {
  /** In milliseconds, leaving out time that is not the script's doing. */
  now(): number;
  /** The first effects of a step that is still under way. */
  onEffects(effects: ScriptEffect[]): void;
  onStep(step: ScriptStep): void;
}

/** Runs a script inside its thread, one step at a time. Nothing is freed at the end: the thread is ended. */
export class ScriptMachine {
  private readonly context: QuickJSContext;
  private readonly entries: QuickJSHandle;
  private readonly childBodies = new Map<string, QuickJSHandle>();
  private ending: ScriptEnding | null = null;
  /** Once the script has returned, the line of that `return`. */
  private resultLine: number | null = null;
  /** By scope, the line that called each child workflow. */
  private readonly callerLines = new Map<number, number | null>();
  private stepStartedAt = 0;
  private interrupts = 0;
  private unsentLength = 0;

  constructor(
    private readonly engine: ScriptEngine,
    private readonly state: ScriptState,
    private readonly tokenBudget: number | null,
    private readonly limits: SandboxLimits,
    private readonly thread: MachineThread,
  ) {
    this.context = engine.context;
    this.entries = this.installGuest();
    this.context.runtime.setInterruptHandler(() => this.shouldInterrupt());
  }

  start({ script, args }: ScriptInput): void {
    const argsJson = args === undefined ? undefined : JSON.stringify(args);
    this.step(() => this.enter("start", this.compile(script, "script"), script.style, argsJson));
  }

  release(ticket: number, release: Release, spentTokens: number): void {
    this.step(() => {
      this.state.spentTokens = spentTokens;
      if (this.state.settle(ticket, release)) this.enter("release", ticket, ...this.deliveryOf(release));
    });
  }

  private step(begin: () => void): void {
    this.stepStartedAt = this.thread.now();
    try {
      begin();
      this.runJobs();
    } catch (error) {
      this.fail(thrownBy(error));
    }
    if (!this.hasEnded() && !this.state.isWaiting) this.fail({ message: STUCK, stack: "" });
    this.report();
  }

  private report(): void {
    this.unsentLength = 0;
    this.thread.onStep({
      effects: this.state.takeEffects(),
      ending: this.ending,
      busyMs: this.thread.now() - this.stepStartedAt,
    });
  }

  private runJobs(): void {
    const { runtime } = this.context;
    const runBatch = (): void => void this.context.unwrapResult(runtime.executePendingJobs(JOBS_PER_BATCH));
    while (runtime.hasPendingJob() && !this.hasEnded()) runBatch();
    // An interrupted script reports where it was in a later job.
    if (this.ending?.type === "failed" && this.ending.error.line === null) runBatch();
  }

  /** An async function turns an interrupt into a rejection, so a loop can outlive one. Its thread is then ended under it. */
  private shouldInterrupt(): boolean {
    if (!this.hasEnded()) return false;
    if (++this.interrupts === MAX_INTERRUPTS) this.report();
    return true;
  }

  private hasEnded(): boolean {
    if (this.ending) return true;
    const isLate = this.thread.now() - this.stepStartedAt > this.limits.busyMs;
    if (!isLate && !this.engine.isOutOfMemory()) return false;
    this.fail({ message: tooBusyMessage(this.limits), stack: "" });
    return true;
  }

  /** The first failure stands. What it then makes the script throw can only add the line. */
  private fail(thrown: Thrown): void {
    const line = lineIn(thrown, "script") ?? this.resultLine;
    if (this.ending?.type === "failed") this.ending.error.line ??= line;
    this.ending ??= { type: "failed", error: { message: this.explain(thrown), line } };
  }

  private explain({ message }: Thrown): string {
    if (this.engine.isOutOfMemory() || /^InternalError: (out of memory|string too long)/.test(message)) {
      return outOfMemoryMessage(this.limits);
    }
    if (message === "InternalError: stack overflow") {
      return "The script overflowed its stack. Look for a function that calls itself without end.";
    }
    return truncate(message, MAX_ERROR_LENGTH) || "The script threw an error with no message.";
  }

  private finish(resultJson: string): void {
    const bytes = Buffer.byteLength(resultJson);
    if (bytes > this.limits.resultBytes) {
      const message = `The script's result is ${formatBytes(bytes)}, over the limit of ${formatBytes(this.limits.resultBytes)}. Have agents write large data to files.`;
      this.fail({ message, stack: "" });
    } else if (isNestedTooDeeply(JSON.parse(resultJson))) {
      this.fail({
        message: `The script's result is nested more than ${MAX_NESTING} levels deep.`,
        stack: "",
      });
    } else if (!this.hasEnded()) {
      this.ending = { type: "returned", resultJson };
    }
  }

  private reply(callJson: string): HostReply {
    let call: GuestCall | undefined;
    try {
      call = JSON.parse(callJson) as GuestCall;
      if ("thrown" in call && this.hasEnded()) this.fail(call.thrown);
      return this.ending
        ? { refusal: "The script has ended." }
        : { value: this.answer(call, callJson.length) ?? null };
    } catch (error) {
      if (!(error instanceof Refusal))
        this.failIn(call && "scope" in call ? call.scope : 0, errorMessage(error));
      return { refusal: errorMessage(error) };
    }
  }

  /** A fault in a child workflow names the child's line, and counts for the line that called it. */
  private failIn(scope: number, message: string): void {
    const thrown = { message, stack: this.guestStack() };
    const callerLine = this.callerLines.get(scope);
    if (!callerLine) return this.fail(thrown);
    const inChild = this.describeFailure(`Workflow "${this.state.childName(scope)}"`, thrown);
    this.fail({ message: inChild, stack: ` script.js:${callerLine}` });
  }

  private answer(call: GuestCall, length: number): Json | undefined {
    const { state } = this;
    switch (call.type) {
      case "agent":
        this.makeRoomFor(length);
        return state.askAgent(call.scope, call.prompt, call.options, length);
      case "step":
        this.makeRoomFor(length);
        return state.askStep(call, length);
      case "child": {
        const ticket = state.askChild(call.scope, call.ref, length);
        this.callerLines.set(ticket, lineIn(call.caller, "script"));
        return ticket;
      }
      case "child-failed":
        return this.describeFailure(`Workflow "${state.childName(call.scope)}"`, call.thrown);
      case "timer":
        return state.setTimer(call.delayMs);
      case "clear-timer":
        return state.clearTimer(call.ticket);
      case "spent":
        return state.spentTokens;
      case "url":
        return parseUrl(call.url, call.base);
      case "phase":
        state.setPhase(call.scope, call.title);
        return;
      case "log":
        state.log.line(call.level, call.text);
        return;
      case "dropped":
        state.log.line("warning", this.describeFailure(call.what, call.thrown));
        return;
      case "returning":
        this.resultLine = lineIn({ message: "", stack: call.place }, "script");
        this.engine.makeRoomForResult();
        return;
      case "failed":
        this.fail(call.thrown);
        return;
    }
  }

  private makeRoomFor(length: number): void {
    this.unsentLength += length;
    if (this.unsentLength <= MAX_UNSENT_LENGTH) return;
    this.thread.onEffects(this.state.takeEffectsSoFar());
    this.unsentLength = length;
  }

  private describeFailure(what: string, thrown: Thrown): string {
    const line = lineIn(thrown, "child") ?? lineIn(thrown, "script");
    return `${what} failed${line === null ? "" : ` at line ${line}`}: ${this.explain(thrown)}`;
  }

  private deliveryOf(release: Release): [ReleaseKind, Argument] {
    if (release.type === "answer") return ["value", release.answerJson];
    if (release.type === "child-error" || release.type === "error")
      return ["error", JSON.stringify(release.message)];
    if (release.type !== "child") return ["value", "null"];
    const { script } = release;
    try {
      const body = this.childBodies.get(script.hash) ?? this.compile(script, "child");
      this.childBodies.set(script.hash, body);
      return [script.style, body];
    } catch (error) {
      return [
        "error",
        JSON.stringify(this.describeFailure(`Workflow "${script.meta.name}"`, thrownBy(error))),
      ];
    }
  }

  /** The wrapper shares the first line, so lines are the author's. Its inner function lets a script reuse a global's name. */
  private compile(script: Script, file: "script" | "child"): QuickJSHandle {
    const { steps } = script;
    const body = markedBody(script, file);
    const globals = ["agent, parallel, pipeline, phase, log, args, budget, workflow", ...steps].join(", ");
    return this.evaluate(`({ ${globals} }, ${MARK}) => async function () {${body}\n}`, file);
  }

  private installGuest(): QuickJSHandle {
    const { context } = this;
    const { entries, logLineLength } = this.limits;
    const settings: GuestSettings = { tokenBudget: this.tokenBudget, entries, logLineLength };
    const install = this.evaluate(
      `(call, finish) => {
        "use strict";
        const host = { call, finish }, settings = ${JSON.stringify(settings)};
        const link = (${createLink.toString()})(host, settings);
        (${installEnvironment.toString()})(link);
        (${installWebGlobals.toString()})(link);
        return (${createDialect.toString()})(host, settings, link);
      }`,
      "muster",
    );
    const call = context.newFunction("call", (json) =>
      context.newString(JSON.stringify(this.reply(context.getString(json)))),
    );
    const finish = context.newFunction("finish", (json) => this.finish(context.getString(json)));
    return context.unwrapResult(context.callFunction(install, context.undefined, call, finish));
  }

  private enter(name: "start" | "release", ...values: Argument[]): void {
    const { context } = this;
    const handles = values.map((value) => {
      if (typeof value === "string") return context.newString(value);
      return typeof value === "number" ? context.newNumber(value) : (value?.dup() ?? context.undefined);
    });
    if (this.hasEnded()) return;
    context.unwrapResult(context.callMethod(this.entries, name, handles)).dispose();
    for (const handle of handles) handle.dispose();
  }

  private evaluate(code: string, file: string): QuickJSHandle {
    return this.context.unwrapResult(this.context.evalCode(code, `${file}.js`, { type: "global" }));
  }

  private guestStack(): string {
    return this.evaluate("new Error().stack", "muster").consume((stack) => this.context.getString(stack));
  }
}
