import type { Json } from "@/server/core/json";
import type { AskRequest, ShellRequest, ShellResult } from "@/server/core/runs/steps";
import { placeholderAnswer } from "./placeholder";

export const QUIET_SUCCESS: ShellResult = { exitCode: 0, stdout: "", stderr: "" };

/** What a dry run gives for a command, which it does not run, or for a question, which it does not ask. */
export function stepStandIn(request: ShellRequest | AskRequest, ordinal: number): Json {
  if (request.kind === "shell") return QUIET_SUCCESS;
  if (request.default !== undefined) return request.default;
  const { question: prompt, phase, schema, choices } = request;
  if (schema) return placeholderAnswer({ prompt, phase, schema }, ordinal);
  return choices?.[0] ?? `Placeholder answer ${ordinal} of a dry run. Nobody was asked.`;
}
