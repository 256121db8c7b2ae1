/** What shows that a model is still at work while it gives no answer, so that it is not taken for silent. */
import type { LanguageModelV3 } from "@ai-sdk/provider";
import { errorMessage } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";

type StreamingModel = Pick<LanguageModelV3, "doStream">;

/** A request's signal is all that the SDKs pass from their caller to their fetch. */
const listeners = new WeakMap<AbortSignal, () => void>();

/** The SDKs drop pings and comments, which a server sends while the model thinks or waits its turn. */
export function listenForBytes(signal: AbortSignal | undefined, listener: () => void): void {
  if (signal) listeners.set(signal, listener);
}

export async function* announcingBytes(
  body: AsyncIterable<Uint8Array>,
  signal: AbortSignal | null | undefined,
): AsyncGenerator<Uint8Array> {
  const listener = signal && listeners.get(signal);
  for await (const chunk of body) {
    listener?.();
    yield chunk;
  }
}

/** OpenAI streams nothing while a model reasons, unless asked for summaries. It refuses those to some accounts. */
export function withReasoningSummaries(responses: StreamingModel): StreamingModel {
  let isRefused = false;
  return {
    async doStream(options) {
      const openai = { ...options.providerOptions?.openai, reasoningSummary: "auto" };
      try {
        if (!isRefused)
          return await responses.doStream({
            ...options,
            providerOptions: { ...options.providerOptions, openai },
          });
      } catch (error) {
        if (!isRecord(error) || error.statusCode !== 400 || !/summar/i.test(errorMessage(error))) throw error;
        isRefused = true;
      }
      return responses.doStream(options);
    },
  };
}
