import type { z } from "zod";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";

export const REST_ROOT = "/api/v1";

interface Description<Input extends z.ZodObject, Output extends z.ZodType> {
  /** What a generated client calls it. */
  name: string;
  method: "GET" | "POST";
  /** It may hold `{id}`. */
  path: string;
  summary: string;
  /** The query of a GET, or the body of a POST. */
  input: Input;
  output: Output;
  /** It answers 201, and honors Idempotency-Key. */
  creates?: boolean;
  isPaged?: boolean;
}

export interface Call<Input> {
  id: string;
  input: Input;
  idempotencyKey: string | null;
}

export interface Answer<Body> {
  body: Body;
  nextCursor?: string | null;
  location?: string;
  /** An earlier request with the same key did the work. */
  isRepeat?: boolean;
}

export interface Operation extends Description<z.ZodObject, z.ZodType> {
  perform(ctx: Context, call: Call<unknown>): Promise<Answer<unknown>>;
}

/** One declaration checks the input, types the answer and fills the OpenAPI document. */
export function defineOperation<Input extends z.ZodObject, Output extends z.ZodType>(
  description: Description<Input, Output>,
  perform: (ctx: Context, call: Call<z.output<Input>>) => Promise<Answer<z.input<Output>>>,
): Operation {
  return {
    ...description,
    perform: (ctx, call) => perform(ctx, { ...call, input: validate(description.input, call.input) }),
  };
}
