import type { FormatsPlugin } from "ajv-formats";
import type { Ajv2020, ValidateFunction } from "ajv/dist/2020.js";
import { errorMessage, MusterError } from "@/server/core/errors";
import type { JsonSchema } from "@/server/core/json";
import { formatBytes, isNestedTooDeeply, MAX_NESTING, MIB } from "./limits";
import { findContradiction } from "./schema-contradiction";
import { compilePattern, modernizeSchema } from "@/server/core/json-schema";

const MAX_SCHEMA_BYTES = MIB;
const CACHED_SCHEMAS = 200;

export interface AjvModules {
  Ajv: typeof Ajv2020;
  addFormats: FormatsPlugin;
}

/** Takes Ajv from its caller, because the sandbox's thread loads it late and a web bundle needs it imported. */
export function createSchemaCompiler(load: () => AjvModules): (schema: JsonSchema) => ValidateFunction {
  const cache = new Map<string, ValidateFunction>();
  return (schema) => {
    if (isNestedTooDeeply(schema)) throw refusal(`is nested more than ${MAX_NESTING} levels deep`);
    const key = JSON.stringify(schema);
    if (Buffer.byteLength(key) > MAX_SCHEMA_BYTES)
      throw refusal(`is over the limit of ${formatBytes(MAX_SCHEMA_BYTES)}`);
    const validate = cache.get(key) ?? compile(load(), modernizeSchema(schema));
    // A Map keeps insertion order, so its first key is the one that was used longest ago.
    cache.delete(key);
    cache.set(key, validate);
    if (cache.size > CACHED_SCHEMAS) cache.delete(cache.keys().next().value ?? key);
    return validate;
  };
}

function compile({ Ajv, addFormats }: AjvModules, schema: JsonSchema): ValidateFunction {
  const contradiction = findContradiction(schema);
  if (contradiction) throw refusal(`can never be met: ${contradiction}`);
  // One instance per schema, since two schemas may claim the same $id.
  const ajv = new Ajv({
    strict: false,
    allErrors: true,
    verbose: true,
    ownProperties: true,
    meta: false,
    validateSchema: false,
    logger: false,
    multipleOfPrecision: 9,
    code: {
      optimize: false,
      regExp: Object.assign((pattern: string) => compilePattern(pattern), { code: "" }),
    },
  });
  addFormats(ajv, { keywords: false });
  try {
    return ajv.compile(schema);
  } catch (error) {
    throw refusal(`is not valid JSON Schema: ${errorMessage(error)}`);
  }
}

function refusal(problem: string): MusterError {
  return new MusterError("invalid-input", `The schema ${problem}.`);
}
