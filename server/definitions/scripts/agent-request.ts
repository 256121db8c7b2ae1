import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import { type AgentRequest, EFFORTS } from "@/server/core/runs/script-protocol";
import { count, storableText } from "@/server/core/text/text";
import { Refusal } from "./faults";
import { MAX_TITLE_LENGTH } from "./limits";

const MAX_WORKTREE_NAME_LENGTH = 500;

export type AgentOptions = Record<string, Json | undefined>;

export function readTitle(value: Json | undefined): string | undefined {
  if (value === undefined || value === null) return undefined;
  const text = typeof value === "string" ? value.trim() : JSON.stringify(value);
  return text === "" ? undefined : storableText(text, MAX_TITLE_LENGTH);
}

export function readPrompt(prompt: Json | undefined, maxLength: number): string {
  if (typeof prompt !== "string" || prompt.trim() === "") {
    throw new Refusal(
      'agent() needs a prompt: a non-empty string, as in agent("Review a.ts", { label: "a.ts" }).',
    );
  }
  if (prompt.length > maxLength) {
    throw new Refusal(
      `The prompt is over the limit of ${count(maxLength, "character")}. Pass a file's path instead.`,
    );
  }
  return prompt;
}

/** The options that mean the same wherever the call is made. */
export function readOptions(options: AgentOptions): Partial<AgentRequest> {
  if (options.isolation === "remote") {
    throw new Refusal("isolation: 'remote' is not available. Use 'worktree', or leave isolation out.");
  }
  const model = readTitle(options.model);
  return {
    label: readTitle(options.label),
    schema: readSchema(options.schema),
    model: model?.toLowerCase() === "inherit" ? undefined : model,
    profile: readTitle(options.agentType) ?? readTitle(options.agent),
    effort: EFFORTS.find((effort) => effort === readTitle(options.effort)?.toLowerCase()),
    isolation: options.isolation === "worktree" || options.worktree === true ? "worktree" : undefined,
    worktree: options.worktree === true ? undefined : readWorktreeName(options.worktree),
    idleTimeoutMs: readLimit(options, "idleTimeoutMs"),
    timeoutMs: readLimit(options, "timeoutMs"),
    maxTurns: readLimit(options, "maxTurns"),
    cache: readCache(options.cache),
  };
}

/** A name is never cut short or dropped, since the step would then edit files that it was not meant to. */
export function readWorktreeName(value: Json | undefined): string | undefined {
  if (value === undefined || value === null || value === false) return undefined;
  const name = typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
  if (name !== "" && name.length <= MAX_WORKTREE_NAME_LENGTH && storableText(name) === name) return name;
  throw new Refusal(
    `The worktree option takes a name of up to ${MAX_WORKTREE_NAME_LENGTH} characters, such as { worktree: "src/a.ts" }.`,
  );
}

/** Scripts for other hosts pass other values under this name, so none is refused. */
function readCache(cache: Json | undefined): AgentRequest["cache"] {
  if (cache === false) return false;
  if (!isRecord(cache) || cache.files === undefined) return undefined;
  const files = Array.isArray(cache.files) ? cache.files : [cache.files];
  const isGlob = (glob: Json): glob is string => typeof glob === "string" && /^!?[^!\0][^\0]*$/.test(glob);
  return files.every(isGlob) ? { files } : undefined;
}

function readSchema(schema: Json | undefined): JsonSchema | undefined {
  if (schema === undefined || schema === null) return undefined;
  if (schema === true) return {};
  if (isRecord(schema)) return schema;
  throw new Refusal(
    'The schema of agent() must be a JSON Schema object, such as { type: "object", properties: {…} }.',
  );
}

function readLimit(options: AgentOptions, name: string): number | undefined {
  const value = options[name];
  if (value === undefined || value === null) return undefined;
  if (typeof value === "number" && value > 0) return Math.ceil(value);
  throw new Refusal(`The ${name} option of agent() must be a number above 0.`);
}
