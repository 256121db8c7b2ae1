import type { ScriptProblem } from "@/server/core/runs/script-protocol";

/** An error's message names its line already, and a warning's does not. */
export function describeProblem({ message, line }: ScriptProblem): string {
  return line === null || new RegExp(`\\bline ${line}\\b`, "i").test(message)
    ? message
    : `Line ${line}: ${message}`;
}
