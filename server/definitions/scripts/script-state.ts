import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import {
  type AgentRequest,
  DEFAULT_PHASE,
  type Release,
  type ScriptEffect,
  type WorkflowRef,
} from "@/server/core/runs/script-protocol";
import { count } from "@/server/core/text/text";
import { type AgentOptions, readOptions, readPrompt, readTitle } from "./agent-request";
import { Fault, Refusal } from "./faults";
import type { GuestCall } from "./guest/bridge";
import type { SandboxLimits } from "./limits";
import { ScriptLog } from "./script-log";
import { readStep } from "./step-request";

const MAX_ID_LENGTH = 120;

/** The run's script, or one call of a child workflow. */
interface Scope {
  child?: string;
  idPrefix: string;
  phase?: string;
}

interface WaitingCall {
  length: number;
  id?: string;
}

/** The dialect's rules and books: what a script may ask for, and what it waits for. */
export class ScriptState {
  spentTokens = 0;
  readonly log: ScriptLog;
  private effects: ScriptEffect[] = [];
  private lastTicket = 0;
  private readonly scopes = new Map<number, Scope>([[0, { idPrefix: "" }]]);
  private readonly childCalls = new Map<string, number>();
  private readonly calls = new Map<number, WaitingCall>();
  private readonly timers = new Set<number>();
  /** Whether the call with each id has succeeded. */
  private readonly ids = new Map<string, boolean>();
  private readonly used = { waitingLength: 0, childWorkflows: 0, steps: 0, timers: 0, idleTimers: 0 };

  constructor(
    private readonly limits: SandboxLimits,
    private readonly tokenBudget: number | null,
    private readonly findSchemaProblem: (schema: JsonSchema) => string | null,
  ) {
    this.log = new ScriptLog(limits, (effect) => this.effects.push(effect));
  }

  get isWaiting(): boolean {
    return this.calls.size + this.timers.size > 0;
  }

  /** Ends the step. */
  takeEffects(): ScriptEffect[] {
    this.log.beginStep();
    return this.takeEffectsSoFar();
  }

  takeEffectsSoFar(): ScriptEffect[] {
    const { effects } = this;
    this.effects = [];
    return effects;
  }

  childName(scope: number): string {
    return this.scope(scope).child ?? "";
  }

  setPhase(scopeId: number, text: string): void {
    const scope = this.scope(scopeId);
    const title = readTitle(text);
    if (title === scope.phase) return;
    scope.phase = title;
    if (title !== undefined) this.log.phase(groupOf(scope, title));
  }

  askAgent(scopeId: number, given: Json | undefined, options: AgentOptions, length: number): number {
    const scope = this.scope(scopeId);
    const prompt = readPrompt(given, this.limits.promptLength);
    const common = readOptions(options);
    const problem = common.schema && this.findSchemaProblem(common.schema);
    if (problem) throw new Refusal(problem);
    if (this.tokenBudget !== null && this.spentTokens >= this.tokenBudget) {
      throw new Refusal(`The run's budget of ${count(this.tokenBudget, "output token")} is spent.`);
    }
    const forkFrom = this.resolveFork(scope, options.forkFrom);
    const id = this.claimId(scope, options.id);
    const phase = groupOf(scope, readTitle(options.phase) ?? scope.phase);
    const request: AgentRequest = { ...common, prompt, phase, id, forkFrom, child: scope.child };
    const ticket = this.openCall({ length, id });
    this.effects.push({ type: "agent", ticket, request: withoutUndefined(request) });
    return ticket;
  }

  askStep(call: Extract<GuestCall, { type: "step" }>, length: number): number {
    const { kind, subject, options } = call;
    const scope = this.scope(call.scope);
    const phase = groupOf(scope, readTitle(options.phase) ?? scope.phase);
    const request = readStep(kind, subject, options, { phase, child: scope.child });
    const problem = request.kind === "ask" && request.schema && this.findSchemaProblem(request.schema);
    if (problem) throw new Refusal(problem);
    this.use("steps", 1, (limit) => `called shell(), glob() and ask() more than ${count(limit, "time")}`);
    const ticket = this.openCall({ length });
    this.effects.push({ type: "step", ticket, request: withoutUndefined(request) });
    return ticket;
  }

  askChild(scopeId: number, given: Json | undefined, length: number): number {
    if (scopeId !== 0) throw new Refusal("A child workflow cannot call workflow(). Call it from the parent.");
    const ref = readRef(given);
    this.use("childWorkflows", 1, (limit) => `called workflow() more than ${count(limit, "time")}`);
    const ticket = this.openCall({ length });
    this.effects.push({ type: "child", ticket, ref });
    return ticket;
  }

  setTimer(delayMs: number): number {
    this.use("timers", 1, (limit) => `set more than ${count(limit, "timer")}`);
    const ticket = ++this.lastTicket;
    this.timers.add(ticket);
    this.effects.push({ type: "timer", ticket, delayMs: Math.ceil(delayMs) });
    return ticket;
  }

  clearTimer(ticket: number): boolean {
    if (!this.timers.delete(ticket)) return false;
    this.effects.push({ type: "clear-timer", ticket });
    return true;
  }

  /** False for a ticket that nothing waits for, such as a timer that was cleared. */
  settle(ticket: number, release: Release): boolean {
    if (this.timers.delete(ticket)) {
      if (this.calls.size === 0) {
        this.use(
          "idleTimers",
          1,
          (limit) => `waited on ${count(limit, "timer")} in a row with no agent at work`,
        );
      }
      return true;
    }
    const call = this.calls.get(ticket);
    if (!call) return false;
    this.calls.delete(ticket);
    this.used.waitingLength -= call.length;
    this.used.idleTimers = 0;
    if (call.id !== undefined) this.ids.set(call.id, release.type === "answer");
    if (release.type === "child") this.openScope(ticket, release.script.meta.name);
    return true;
  }

  private scope(id: number): Scope {
    const scope = this.scopes.get(id);
    if (!scope) throw new Fault("The script tampered with the built-ins that its globals rely on.");
    return scope;
  }

  private openScope(ticket: number, child: string): void {
    const ordinal = (this.childCalls.get(child) ?? 0) + 1;
    this.childCalls.set(child, ordinal);
    this.scopes.set(ticket, { child, idPrefix: `${child}#${ordinal}/` });
  }

  private openCall(call: WaitingCall): number {
    if (this.calls.size >= this.limits.waitingCalls) {
      throw overLimit(`has more than ${count(this.limits.waitingCalls, "call")} waiting at once`);
    }
    this.use(
      "waitingLength",
      call.length,
      (limit) => `has more than ${count(limit, "character")} of prompts waiting`,
    );
    this.calls.set(++this.lastTicket, call);
    return this.lastTicket;
  }

  private use(resource: keyof typeof this.used, amount: number, describe: (limit: number) => string): void {
    this.used[resource] += amount;
    if (this.used[resource] > this.limits[resource]) throw overLimit(describe(this.limits[resource]));
  }

  private claimId(scope: Scope, given: Json | undefined): string | undefined {
    const name = readName("id", given);
    if (name === undefined) return undefined;
    const id = scope.idPrefix + name;
    if (this.ids.has(id)) throw new Fault(`Two agent() calls have the id "${name}". Give each its own.`);
    this.ids.set(id, false);
    return id;
  }

  private resolveFork(scope: Scope, given: Json | undefined): string | undefined {
    const name = readName("forkFrom", given);
    if (name === undefined) return undefined;
    const hasSucceeded = this.ids.get(scope.idPrefix + name);
    if (hasSucceeded) return scope.idPrefix + name;
    throw new Fault(
      hasSucceeded === undefined
        ? `forkFrom names "${name}", but no earlier agent() call has that id.`
        : `forkFrom names "${name}", which has not succeeded. Await that call, and check that it did not give null.`,
    );
  }
}

function overLimit(what: string): Fault {
  return new Fault(`The script ${what}. Look for an endless loop.`);
}

function groupOf({ child }: Scope, title: string | undefined): string {
  if (child === undefined) return title ?? DEFAULT_PHASE;
  return title === undefined ? child : `${child} › ${title}`;
}

function readName(option: string, name: Json | undefined): string | undefined {
  if (name === undefined || name === null) return undefined;
  const isText =
    typeof name === "string" && name.trim() !== "" && name.isWellFormed() && !name.includes("\0");
  if (isText && name.length <= MAX_ID_LENGTH) return name;
  throw new Fault(`The ${option} option of agent() must be a string of 1 to ${MAX_ID_LENGTH} characters.`);
}

function readRef(given: Json | undefined): WorkflowRef {
  const { name, scriptPath } = isRecord(given) ? given : { name: given, scriptPath: undefined };
  const isText = (value: unknown): value is string =>
    typeof value === "string" && /^[^\0]{1,4096}$/.test(value.trim());
  if (isText(scriptPath)) return { scriptPath };
  if (isText(name)) return { name };
  throw new Refusal("workflow() needs a saved workflow's name, or { scriptPath }.");
}

function withoutUndefined<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}
