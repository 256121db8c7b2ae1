import type { Json } from "@/server/core/json";
import type { AgentRequest, Release, ScriptEffect } from "@/server/core/runs/script-protocol";
import type { StepRequest } from "@/server/core/runs/steps";
import { placeholderAnswer } from "@/server/definitions/scripts/placeholder";
import { readScript } from "@/server/definitions/scripts/read-script";
import { openSandbox, type SandboxLimits } from "@/server/definitions/scripts/sandbox";
import { stepStandIn } from "@/server/definitions/scripts/step-stand-in";

/** Puts `meta` on the body's first line, so that line numbers are the body's. */
export function scriptOf(body: string, name = "test") {
  return readScript(`export const meta = { name: "${name}", description: "A test" }; ${body}`);
}

interface Options {
  args?: Json;
  tokenBudget?: number;
  limits?: Partial<SandboxLimits>;
  /** Null makes the agent fail. The default is a placeholder. */
  answer?: (request: AgentRequest, ordinal: number) => Json;
  /** The default is what a dry run of an empty project gives. */
  step?: (request: StepRequest) => Json | undefined;
  /** Bodies, by name. */
  children?: Record<string, string>;
  newestFirst?: boolean;
}

/** Plays a script to its end in the real sandbox. Each answer spends 10 tokens. */
export async function play(body: string | ReturnType<typeof scriptOf>, options: Options = {}) {
  const { args, tokenBudget = null, answer = placeholderAnswer, children = {} } = options;
  const script = typeof body === "string" ? scriptOf(body) : body;
  const sandbox = openSandbox({ script, args, tokenBudget }, options.limits);
  const effects: ScriptEffect[] = [];
  const waiting: Extract<ScriptEffect, { ticket: number }>[] = [];
  let answers = 0;

  function releaseOf(effect: ScriptEffect): Release {
    if (effect.type === "agent") {
      const value = answer(effect.request, ++answers);
      return value === null ? { type: "no-answer" } : { type: "answer", answerJson: JSON.stringify(value) };
    }
    if (effect.type === "step") {
      const { request, ticket } = effect;
      const value = options.step?.(request) ?? (request.kind === "glob" ? [] : stepStandIn(request, ticket));
      return { type: "answer", answerJson: JSON.stringify(value) };
    }
    if (effect.type !== "child") return { type: "timer" };
    const name = "name" in effect.ref ? effect.ref.name : effect.ref.scriptPath;
    const child = children[name];
    return child
      ? { type: "child", script: scriptOf(child, name) }
      : { type: "child-error", message: `No ${name}` };
  }

  try {
    let step = await sandbox.start();
    for (;;) {
      for (const effect of step.effects) {
        effects.push(effect);
        if ("ticket" in effect) waiting.push(effect);
      }
      if (step.ending) break;
      const next = (options.newestFirst ? waiting.pop() : waiting.shift())!;
      step = await sandbox.release(next.ticket, releaseOf(next), answers * 10);
    }
    return {
      effects,
      result: step.ending.type === "returned" ? JSON.parse(step.ending.resultJson) : undefined,
      error: step.ending.type === "failed" ? step.ending.error : null,
      requests: effects.flatMap((effect) => (effect.type === "agent" ? [effect.request] : [])),
      logs: effects.flatMap((effect) => (effect.type === "log" ? [effect.text] : [])),
    };
  } finally {
    await sandbox.close();
  }
}
