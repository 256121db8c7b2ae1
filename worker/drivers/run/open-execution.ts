import { isRecord } from "@/server/core/json";
import type { ScriptEnding, ScriptExecution, ScriptInput } from "@/server/core/runs/script-protocol";
import type { AgentOptions } from "@/server/definitions/scripts/agent-request";
import { SANDBOX_LIMITS } from "@/server/definitions/scripts/limits";
import { openSandbox } from "@/server/definitions/scripts/sandbox";
import { ScriptState } from "@/server/definitions/scripts/script-state";
import { taskScript } from "@/server/runs/pinned-task";

/** Of the task script's `throw`. */
const FAILURE_LINE = 4;

export function openExecution(input: ScriptInput): ScriptExecution {
  return (input.script === taskScript() ? openPlainTask(input) : null) ?? openSandbox(input);
}

/**
 * Does what Muster's own task script does for one call without a schema. A thread with QuickJS would cost more
 * than all the rest of a trial. Null for any other task.
 */
function openPlainTask({ args, tokenBudget }: ScriptInput): ScriptExecution | null {
  if (!isRecord(args) || args.calls || !isRecord(args.options)) return null;
  const options: AgentOptions = args.options;
  const { label, schema } = options;
  if (schema !== undefined || typeof label !== "string") return null;
  const state = new ScriptState(SANDBOX_LIMITS, tokenBudget, () => null);
  try {
    state.askAgent(0, args.prompt, options, 0);
  } catch {
    // The sandbox words the refusal.
    return null;
  }
  const failed: ScriptEnding = { type: "failed", error: { message: `${label} failed.`, line: FAILURE_LINE } };
  return {
    start: () => Promise.resolve({ effects: state.takeEffects(), ending: null }),
    release(_ticket, release) {
      const resultJson = release.type === "answer" ? release.answerJson : "null";
      return Promise.resolve({
        effects: [],
        ending: resultJson === "null" ? failed : { type: "returned", resultJson },
      });
    },
    close: () => Promise.resolve(),
  };
}
