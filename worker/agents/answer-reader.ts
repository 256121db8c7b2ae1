import { isDeepStrictEqual } from "node:util";
import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import { type AnswerSchema, compileAnswerSchema } from "@/server/definitions/scripts/answer-schema";
import { attemptedJson, jsonValuesIn, wrapsAnswer } from "./answer-format";
import { allowsTypeOf, fitTypes } from "./sloppy/fit-types";
import { describeBadArguments, describeBadJson, parseWrittenJson } from "@/server/core/text/written-json";

/** An answer when it has no errors. */
export interface Reading {
  value: Json;
  errors: string[];
}

const WRAPPER_NAMES = ["value", "answer", "result", "arguments", "parameters", "input"];

/** Finds the answer in what a model sent. What fits the schema as it is, is never changed. */
export class AnswerReader {
  private readonly compiled: AnswerSchema;

  constructor(private readonly schema: JsonSchema) {
    this.compiled = compileAnswerSchema(schema);
  }

  /** The arguments of `submit_answer`. They are text when they were no JSON object. */
  readArguments(input: Json): Reading {
    const isWrapped = wrapsAnswer(this.schema);
    if (!isRecord(input)) {
      const [list] = typeof input === "string" ? parseWrittenJson(input) : [input];
      return isWrapped && Array.isArray(list)
        ? this.read(list)
        : { value: input, errors: [describeBadArguments(input)] };
    }
    if (!isWrapped) return this.read(input);
    if (input.value !== undefined) return this.read(input.value);
    // Where any value will do, nothing tells a bare answer from a wrapper with the wrong name.
    const bare = Object.keys(input).length > 0 && !allowsTypeOf("", this.schema) ? this.read(input) : null;
    return bare?.errors.length === 0
      ? bare
      : { value: input, errors: ['The answer must be given as "value".'] };
  }

  readMessage(text: string): Reading {
    const readings = jsonValuesIn(text).map((value) => this.read(value));
    const reading = readings.find(({ errors }) => errors.length === 0) ?? readings[0];
    if (reading) return reading;
    const attempt = attemptedJson(text);
    const problem = attempt ? describeBadJson(attempt) : null;
    return {
      value: text,
      errors: [problem ? `The reply is not valid JSON. ${problem}` : "The reply holds no JSON."],
    };
  }

  private read(given: Json): Reading {
    const reading = this.readMended(given);
    const [only, ...others] = isRecord(given) ? Object.entries(given) : [];
    if (reading.errors.length === 0 || !only || others.length > 0) return reading;
    const [name, inner] = only;
    // A schema that knows the name gives it a meaning of its own.
    if (!WRAPPER_NAMES.includes(name) || this.mentions(name)) return reading;
    const unwrapped = this.readMended(inner);
    return unwrapped.errors.length === 0 ? unwrapped : reading;
  }

  private readMended(given: Json): Reading {
    const errors = this.compiled.check(given);
    if (errors.length === 0) return { value: given, errors };
    const value = fitTypes(given, this.schema);
    return { value, errors: isDeepStrictEqual(value, given) ? errors : this.compiled.check(value) };
  }

  /** Whether the name occurs in the schema, at any depth. */
  mentions(name: string): boolean {
    return JSON.stringify(this.schema).includes(JSON.stringify(name));
  }
}
