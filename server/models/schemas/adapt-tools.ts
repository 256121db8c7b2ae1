import type { LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { JsonSchema } from "@/server/core/json";
import type { ModelTarget } from "@/server/models/catalog";
import { type AdaptedSchema, adaptSchema } from "./adapt-schema";
import { type Dialect, dialectOf } from "./dialect";

type Tools = LanguageModelV3CallOptions["tools"];

/** The Responses API is strict unless told otherwise, and strict mode has no optional properties. */
const STRICT_BY_DEFAULT = ["openai", "azure"];

/** Every turn of every agent offers the same schemas. */
const adapted = new WeakMap<JsonSchema, Map<string, AdaptedSchema>>();

/** The tools of a request, in the form that its model's service takes. Each tool still checks its own input. */
export function adaptTools(tools: Tools, { provider, id }: ModelTarget): Tools {
  const dialect = dialectOf(provider.kind, id);
  const strict = STRICT_BY_DEFAULT.includes(provider.kind) ? false : undefined;
  return tools?.map((tool) => {
    if (tool.type !== "function") return tool;
    const given = { description: tool.description ?? "", parameters: tool.inputSchema as JsonSchema };
    const { description, parameters } = adaptTool(given, dialect);
    return { ...tool, description, inputSchema: parameters, strict } satisfies LanguageModelV3FunctionTool;
  });
}

export function adaptTool<Tool extends { description: string; parameters: JsonSchema }>(
  tool: Tool,
  dialect: Dialect,
): Tool {
  const byDialect = adapted.get(tool.parameters) ?? new Map<string, AdaptedSchema>();
  const key = JSON.stringify(dialect);
  const schema = byDialect.get(key) ?? adaptSchema(tool.parameters, dialect);
  adapted.set(tool.parameters, byDialect.set(key, schema));
  const notes = schema.notes.length > 0 ? `\n\nAbout its arguments:\n${schema.notes.join("\n")}` : "";
  return { ...tool, description: tool.description + notes, parameters: schema.parameters };
}
