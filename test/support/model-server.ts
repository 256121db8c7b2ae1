import { onTestFinished } from "vitest";
import { listenAsModel } from "./model-wire/listen";
import type { Respond } from "./model-wire/script";

export { badRequest } from "./model-wire/listen";
export type { ModelRequest, Respond } from "./model-wire/script";

/**
 * A scripted model on loopback, closed when the test ends. `variables` make it Muster's default model.
 *
 *     const model = await startModelServer(({ prompt, turn }) =>
 *       turn === 1 ? callTool("read_file", { path: "README.md" }) : `Done: ${prompt}`);
 *     const ctx = await testContext(model.variables);
 */
export async function startModelServer(respond: Respond = () => "Done.") {
  const server = await listenAsModel(respond);
  onTestFinished(() => server.close());
  return server;
}

export function callTool(name: string, input: unknown = {}) {
  return { toolCalls: [{ name, input }] };
}

export function submitAnswer(input: unknown) {
  return callTool("submit_answer", input);
}

export function rateLimited(retryAfterSeconds?: number) {
  const headers = retryAfterSeconds === undefined ? {} : { "retry-after": String(retryAfterSeconds) };
  return {
    status: 429,
    headers,
    body: { error: { message: "Rate limit reached", code: "rate_limit_exceeded" } },
  };
}

export function quotaSpent() {
  const error = {
    message: "You exceeded your current quota",
    type: "insufficient_quota",
    code: "insufficient_quota",
  };
  return { status: 429, body: { error } };
}

/** A model that never replies. */
export function silence() {
  return new Promise<never>(() => {});
}

/** Holds replies until the test lets them go: `await latch.opened` in `respond`, `latch.open()` in the test. */
export function createLatch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
