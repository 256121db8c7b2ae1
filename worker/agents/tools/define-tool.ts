import type { z } from "zod";
import type { Access } from "@/server/core/agents/access";
import { parametersOf, type ToolDeclaration } from "@/server/core/agents/tool-declarations";
import { errorMessage } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import { validate } from "@/server/core/validate";
import type { Platform } from "@/server/platform/platform";
import type { AgentTool, ToolControl, ToolResult, Workspace } from "@/worker/agents/agent-job";

export interface ToolScope {
  platform: Pick<Platform, "env">;
  workspace: Workspace;
}

export interface BuiltinTool {
  name: string;
  needs: Access;
  bind(scope: ToolScope): AgentTool;
}

interface ToolDefinition<Input extends z.ZodType> extends ToolDeclaration<Input> {
  /** What it throws goes to the model as an error result. */
  run: (input: z.output<Input>, scope: ToolScope, control: ToolControl) => Promise<string | ToolResult>;
}

export function defineTool<Input extends z.ZodType>(definition: ToolDefinition<Input>): BuiltinTool {
  const { name, needs, description, input, run } = definition;
  const parameters = parametersOf(definition);
  return {
    name,
    needs,
    bind: (scope) => ({
      name,
      description,
      parameters,
      execute: (given, control) =>
        asToolResult(() => run(validate(input, withoutNulls(given)), scope, control)),
    }),
  };
}

export async function asToolResult(work: () => Promise<string | ToolResult>): Promise<ToolResult> {
  try {
    const result = await work();
    return typeof result === "string" ? { output: result.toWellFormed(), isError: false } : result;
  } catch (error) {
    return { output: errorMessage(error), isError: true };
  }
}

/** Some models fill every optional parameter with null. */
export function withoutNulls(input: unknown): unknown {
  if (!isRecord(input)) return input ?? {};
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
}
