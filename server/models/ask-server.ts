/** Questions to a model's server, other than model calls. */
import { z } from "zod";
import { parseJson } from "@/server/core/json";
import { MAX_MODEL_NAME_LENGTH } from "./model-name";
import type { Provider } from "./providers";

export const QUESTION_TIMEOUT_MS = 5000;

export interface ServerAnswer {
  status: number;
  text: string;
  /** Undefined when the body is not JSON. */
  json: unknown;
}

const listedModel = z.looseObject({ id: z.string().max(MAX_MODEL_NAME_LENGTH) });
export type ListedModel = z.output<typeof listedModel>;

/** It throws when no answer comes. It follows no redirect, so the key reaches one address only. */
export async function askServer(
  { key, variables }: Provider,
  url: string,
  { body, signal = AbortSignal.timeout(QUESTION_TIMEOUT_MS) }: { body?: object; signal?: AbortSignal } = {},
): Promise<ServerAnswer> {
  const { sharedDispatcher } = await import("@/server/platform/proxy-dispatcher");
  const { origin, pathname, search } = new URL(url);
  const response = await sharedDispatcher(variables).request({
    origin,
    path: pathname + search,
    method: body ? "POST" : "GET",
    headers: {
      "user-agent": "muster",
      ...(key && { authorization: `Bearer ${key}` }),
      ...(body && { "content-type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    signal,
  });
  const text = await response.body.text();
  return { status: response.statusCode, text, json: parseJson(text) };
}

/** Where a server's own API lies, beside the one that imitates OpenAI's. */
export function nativeUrl({ url }: Provider, path: string): string {
  return url.replace(/\/v1$/, "") + path;
}

/** Empty when the answer is no list of models. A server need not have one. */
export function modelsIn(json: unknown): ListedModel[] {
  const entries = z.object({ data: z.array(z.unknown()) }).safeParse(json).data?.data ?? [];
  return entries.flatMap((entry) => listedModel.safeParse(entry).data ?? []);
}
