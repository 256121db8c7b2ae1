import addFormats from "ajv-formats";
import { Ajv2020, type DefinedError } from "ajv/dist/2020.js";
import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import { count, truncate } from "@/server/core/text/text";
import { TOO_SLOW, withinPatternLimit } from "@/server/platform/safe-pattern";
import { isNestedTooDeeply, MAX_NESTING } from "./limits";
import { createSchemaCompiler } from "./schema-compiler";

const CHECK_TIMEOUT_MS = 2000;
const MAX_PROBLEMS = 20;

export interface AnswerSchema {
  /** What is wrong, in words that the agent can act on. Empty when the value fits. */
  check(value: Json): string[];
}

const compileSchema = createSchemaCompiler(() => ({ Ajv: Ajv2020, addFormats }));

/** Throws for a schema that is invalid or can never be met. The sandbox lets no such schema through. */
export function compileAnswerSchema(schema: JsonSchema): AnswerSchema {
  const validate = compileSchema(schema);
  return {
    check(value) {
      if (isNestedTooDeeply(value)) return [`answer is nested more than ${MAX_NESTING} levels deep`];
      const fits = withinPatternLimit(() => validate(value), CHECK_TIMEOUT_MS);
      if (fits === TOO_SLOW) {
        return [
          "answer could not be checked in time: a pattern or $ref in the schema is too slow for it. Try shorter, simpler values",
        ];
      }
      if (fits) return [];
      const errors = (validate.errors ?? []) as DefinedError[];
      const problems = [...new Set(errors.slice(0, MAX_PROBLEMS).map((error) => describe(error, value)))];
      const more = errors.length - MAX_PROBLEMS;
      return more > 0 ? [...problems, `and ${count(more, "more problem")}`] : problems;
    },
  };
}

function describe(error: DefinedError, answer: Json): string {
  const path = pathOf(error.instancePath, answer);
  const got = `(got ${show(error.data, 80)})`;
  switch (error.keyword) {
    case "required":
      return `${path}${member(error.params.missingProperty)} is required but missing`;
    case "additionalProperties":
      return `${path}${member(error.params.additionalProperty)} is not an allowed property`;
    case "unevaluatedProperties":
      return `${path}${member(error.params.unevaluatedProperty)} is not an allowed property`;
    case "enum":
      return `${path} must be one of ${show(error.params.allowedValues, 1000)} ${got}`;
    case "const":
      return `${path} must be ${show(error.params.allowedValue, 1000)} ${got}`;
    default:
      return `${path} ${error.message ?? "is not valid"} ${got}`;
  }
}

function show(value: unknown, maxLength: number): string {
  return truncate(JSON.stringify(value), maxLength);
}

function member(name: string): string {
  return /^[\w$]{1,80}$/.test(name) ? `.${name}` : `[${show(name, 80)}]`;
}

/** `/findings/0/line` becomes `answer.findings[0].line`. */
function pathOf(pointer: string, answer: Json): string {
  let path = "answer";
  let value: Json | undefined = answer;
  for (const segment of pointer.split("/").slice(1)) {
    const name = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    path += Array.isArray(value) ? `[${name}]` : member(name);
    value = Array.isArray(value) ? value[Number(name)] : isRecord(value) ? value[name] : undefined;
  }
  return path;
}
