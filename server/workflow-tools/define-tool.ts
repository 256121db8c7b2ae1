import { z } from "zod";
import type { Access } from "@/server/core/agents/access";
import type { Actor } from "@/server/core/team/actor";
import { isRecord, type Json } from "@/server/core/json";
import type { RuntimeName } from "@/server/core/project-settings";
import { truncate } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import { parseArgs } from "@/server/definitions/scripts/args";
import type { ToolImage } from "@/server/core/agents/images";

export interface ToolScope {
  projectId: string;
  /** The session that gets the reports of what is proposed. */
  sessionId?: string;
  /** The session's model and runtime, which become the run's. */
  model?: string;
  runtime?: RuntimeName;
  /** What a session's turn may do to the project's files. An MCP client has permissions of its own. */
  access?: Access;
  signal: AbortSignal;
}

/** Some clients show a model only `text` and others only `data`, so each says all that the model needs. */
export interface ToolAnswer {
  text: string;
  data?: object;
  images?: ToolImage[];
}

export interface WorkflowTool<Input = unknown> {
  name: string;
  title: string;
  description: string;
  /** What a call can do: only look, add something, or end or replace something. */
  effect: "reads" | "adds" | "changes";
  input: z.ZodType<Input>;
  run(ctx: Context, scope: ToolScope, input: Input): Promise<ToolAnswer>;
}

/** Whoever calls the tool, its input is checked and it acts as an agent, which can never decide for a person. */
export function defineTool<Input>(tool: WorkflowTool<Input>): WorkflowTool {
  return {
    ...tool,
    async run(ctx, scope, given) {
      const input = withoutBlanks(given);
      const answer = await tool.run(
        { ...ctx, actor: asAgent(ctx.actor) },
        scope,
        validate(tool.input, input),
      );
      // What is read can be a page of a longer text, to which nothing may be added.
      if (tool.effect === "reads") return answer;
      return { ...answer, text: [answer.text, ...describeIgnored(tool.input, input)].join("\n\n") };
    },
  };
}

/** Without this, an agent would tell its person that an option holds which no tool has. */
function describeIgnored(schema: z.ZodType, input: unknown): string[] {
  if (!(schema instanceof z.ZodObject) || !isRecord(input)) return [];
  const known = Object.keys(schema.shape);
  const ignored = Object.keys(input).filter((name) => !known.includes(name));
  if (ignored.length === 0) return [];
  const names = truncate(JSON.stringify(ignored), 300);
  return [`These arguments had no effect: ${names}. This tool takes ${known.join(", ")}.`];
}

function asAgent(actor: Actor): Actor {
  return actor.kind === "agent" ? actor : { ...actor, kind: "agent", name: `${actor.name}'s agent` };
}

/** Models fill the arguments that they mean to leave out with null or an empty string. */
function withoutBlanks(input: unknown): unknown {
  if (!isRecord(input)) return input ?? {};
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null && value !== ""));
}

export const idInput = z
  .string()
  .trim()
  .regex(/^[\w-]{1,200}$/, "Give the id that the proposal returned.")
  .describe("The id that the proposal returned");

export const argsInput = z
  .unknown()
  .optional()
  .describe("The script's input, which it reads as `args`: usually a JSON object");

/** Many models send an object as JSON text. */
export function readArgs(args: unknown): Json | undefined {
  return typeof args === "string" ? parseArgs(args) : (args as Json | undefined);
}
