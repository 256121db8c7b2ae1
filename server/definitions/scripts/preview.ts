import pLimit from "p-limit";
import { errorMessage } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import type {
  AgentRequest,
  PreviewGroup,
  Release,
  Script,
  ScriptEffect,
  ScriptInput,
  ScriptPreview,
  WorkflowRef,
} from "@/server/core/runs/script-protocol";
import type { PlannedSteps } from "@/server/core/runs/step-view";
import { describeStep, type StepKind, type StepOutcome, type StepRequest } from "@/server/core/runs/steps";
import { truncate } from "@/server/core/text/text";
import { tooBusyMessage } from "./faults";
import { SANDBOX_LIMITS } from "./limits";
import { PlaceholderSeries } from "./placeholder-series";
import { openSandbox } from "./sandbox";
import { stepStandIn } from "./step-stand-in";

const MAX_AGENTS = 2000;
const MAX_TIMERS = 5000;
const MAX_STEPS = 5000;
const STEP_EXAMPLES = 5;
const EXAMPLE_LENGTH = 200;
const MAX_SCRIPT_MS = 2000;
const LIMITS = { ...SANDBOX_LIMITS, busyMs: MAX_SCRIPT_MS };
/** So that a loop that runs until the token budget is spent ends. */
const TOKENS_PER_ANSWER = 1000;

/** Each takes a thread and a sandbox's memory, and any viewer can ask for one. */
export const PREVIEWS_AT_ONCE = 4;
const inTurn = pLimit(PREVIEWS_AT_ONCE);

type LoadChild = (ref: WorkflowRef) => Promise<Script>;
type Waiting = Extract<ScriptEffect, { type: "agent" | "child" | "timer" | "step" }> & {
  dueMs: number;
  answer?: () => Json;
  /** Undefined until it has been looked up. */
  known?: KnownAnswer | null;
};

interface KnownAnswer {
  answerJson: string;
  /** Answers that are found together reach the script in this order. */
  order: number;
}

/** Gives real answers in place of placeholders, where there are any. It sees each call once, in the script's order. */
export type KnownAnswers = (requests: AgentRequest[]) => Promise<(KnownAnswer | null)[]>;

/** Gives a step's real outcome, or null for a stand-in. It sees each call once, in the script's order. */
export type KnownSteps = (request: StepRequest) => Promise<StepOutcome | null>;

interface Known {
  answers?: KnownAnswers;
  steps?: KnownSteps;
}

/** Runs a script against placeholder answers, in memory, to estimate its agents per phase. */
export function previewScript(
  input: ScriptInput,
  loadChild: LoadChild,
  known: Known = {},
): Promise<ScriptPreview> {
  return inTurn(playScript, input, loadChild, known);
}

async function playScript(
  input: ScriptInput,
  loadChild: LoadChild,
  { answers: findKnown, steps: findStep }: Known,
): Promise<ScriptPreview> {
  const groups = new Map<string, PreviewGroup>();
  const steps = new Map<StepKind, PlannedSteps>();
  const planned = (kind: StepKind): PlannedSteps => {
    const entry = steps.get(kind) ?? { kind, calls: 0, examples: [] };
    steps.set(kind, entry);
    return entry;
  };
  input.script.steps.forEach(planned);
  const placeholders = new PlaceholderSeries();
  const sandbox = openSandbox(input, LIMITS);
  // Time is simulated, and agents take none of it: they win every race against a timeout.
  let waiting: Waiting[] = [];
  let nowMs = 0;
  let asked = 0;
  let timers = 0;
  let stepCalls = 0;
  let answered = 0;
  let scriptMs = 0;
  const isWithinBounds = (): boolean =>
    asked <= MAX_AGENTS && timers <= MAX_TIMERS && stepCalls <= MAX_STEPS && scriptMs <= MAX_SCRIPT_MS;

  function note(effect: ScriptEffect): void {
    if (effect.type === "log" || effect.type === "phase") return;
    if (effect.type === "agent") {
      asked++;
      addToGroup(groups, effect.request);
    }
    if (effect.type === "step") {
      stepCalls++;
      addStep(planned(effect.request.kind), effect.request);
    }
    if (effect.type === "timer") timers++;
    if (!isWithinBounds()) return;
    if (effect.type === "clear-timer") {
      waiting = waiting.filter(({ ticket }) => ticket !== effect.ticket);
      return;
    }
    const dueMs = effect.type === "timer" ? nowMs + effect.delayMs : nowMs;
    const answer = effect.type === "agent" ? placeholders.ask(effect.request, asked) : undefined;
    waiting.splice(waiting.findLastIndex((other) => other.dueMs <= dueMs) + 1, 0, {
      ...effect,
      dueMs,
      answer,
    });
  }

  /** As in a real run, known answers come before all others. */
  async function lookUpWaiting(): Promise<void> {
    if (!findKnown) return;
    const calls = waiting.flatMap((call) => (call.type === "agent" && call.known === undefined ? call : []));
    const found = await findKnown(calls.map(({ request }) => request));
    for (const [index, call] of calls.entries()) call.known = found[index] ?? null;
    const known = waiting
      .filter((call) => call.known)
      .sort((a, b) => (a.known?.order ?? 0) - (b.known?.order ?? 0));
    waiting = [...known, ...waiting.filter((call) => !call.known)];
  }

  async function releaseOf(next: Waiting): Promise<Release> {
    if (next.type === "timer") return { type: "timer" };
    if (next.type === "agent") {
      const placeholder = next.answer?.() ?? null;
      if (next.known) return { type: "answer", answerJson: next.known.answerJson };
      answered++;
      return { type: "answer", answerJson: JSON.stringify(placeholder) };
    }
    if (next.type === "step") {
      const { request, ticket } = next;
      const outcome = (await findStep?.(request)) ?? {
        value: request.kind === "glob" ? [] : stepStandIn(request, ticket),
      };
      if ("error" in outcome) return { type: "error", message: outcome.error };
      return { type: "answer", answerJson: JSON.stringify(outcome.value) };
    }
    try {
      const script = await loadChild(next.ref);
      script.steps.forEach(planned);
      return { type: "child", script };
    } catch (error) {
      return { type: "child-error", message: errorMessage(error) };
    }
  }

  try {
    let step = await sandbox.start();
    step.effects.forEach(note);
    while (!step.ending && isWithinBounds()) {
      if (waiting[0]?.type === "agent" && waiting[0].known === undefined) await lookUpWaiting();
      const next = waiting.shift();
      if (!next) break;
      nowMs = next.dueMs;
      const release = await releaseOf(next);
      step = await sandbox.release(next.ticket, release, answered * TOKENS_PER_ANSWER);
      scriptMs += step.busyMs ?? 0;
      step.effects.forEach(note);
    }
    await lookUpWaiting();
    const error = step.ending?.type === "failed" ? step.ending.error : null;
    return {
      groups: [...groups.values()],
      steps: [...steps.values()],
      isComplete: step.ending?.type === "returned",
      // A real run has far longer, so being slow here is no fault.
      error: error?.message === tooBusyMessage(LIMITS) ? null : error,
    };
  } finally {
    await sandbox.close();
  }
}

function addStep(planned: PlannedSteps, request: StepRequest): void {
  const example = truncate(describeStep(request), EXAMPLE_LENGTH);
  planned.calls++;
  if (planned.examples.length < STEP_EXAMPLES && !planned.examples.includes(example))
    planned.examples.push(example);
}

function addToGroup(
  groups: Map<string, PreviewGroup>,
  { phase, model, profile, isolation, worktree }: AgentRequest,
): void {
  const group = groups.get(phase) ?? {
    phase,
    agents: 0,
    models: [],
    profiles: [],
    isolated: false,
    someNameNoModel: false,
  };
  groups.set(phase, group);
  group.agents++;
  group.isolated ||= (isolation ?? worktree) !== undefined;
  group.someNameNoModel ||= model === undefined;
  if (model !== undefined && !group.models.includes(model)) group.models.push(model);
  if (profile !== undefined && !group.profiles.includes(profile)) group.profiles.push(profile);
}
