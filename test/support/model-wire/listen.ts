import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { anthropicMessages } from "./anthropic-messages";
import { chatCompletions } from "./chat-completions";
import type { SentReplies } from "./echo-rules";
import { googleContent } from "./google-content";
import { openaiResponses } from "./openai-responses";
import { refusalOf } from "./refusals";
import type { Answer, Completion, HttpFailure, ModelRequest, Respond, WireFormat } from "./script";

const FORMATS = [chatCompletions, anthropicMessages, openaiResponses, googleContent];
const ADDED_CONTEXT = /^<(system-reminder|environment_context|turn_aborted)>/;
const MODELS = { object: "list", data: [{ id: "test-model", object: "model" }] };

/** The scripted model without a test runner, so that benchmarks can use it. They may turn `record` and `refuses` off. */
export async function listenAsModel(respond: Respond, { record = true, refuses = true } = {}) {
  const requests: ModelRequest[] = [];
  const sent: SentReplies = new Map();
  const load = { active: 0, peak: 0, served: 0 };

  async function serve(incoming: http.IncomingMessage, response: http.ServerResponse) {
    const url = incoming.url ?? "";
    const format = FORMATS.find(({ serves }) => serves.test(url));
    if (!format)
      return sendJson(response, url.endsWith("/models") ? { status: 200, body: MODELS } : { status: 404 });
    const body = JSON.parse(Buffer.concat(await incoming.toArray()).toString());
    const { stream, ...content } = format.read(body, url);
    const closed = new AbortController();
    const number = ++load.served;
    load.peak = Math.max(load.peak, ++load.active);
    closed.signal.addEventListener("abort", () => load.active--);
    response.on("close", () => closed.abort("closed"));
    const arrival = { closed: closed.signal, concurrency: load.active, receivedAt: Date.now() };
    const request = {
      ...describe(content),
      ...arrival,
      format: format.name,
      headers: incoming.headers,
      body,
    };
    if (record) requests.push(request);
    try {
      const refusal = refuses && refusalOf(request, sent);
      const reply = refusal ? badRequest(refusal) : await respond(request);
      if (typeof reply === "object" && "status" in reply) return sendJson(response, reply);
      const completion = typeof reply === "string" ? { text: reply } : reply;
      const answer = fillIn(completion, request.model, number);
      if (answer.reasoning) for (const { id } of answer.toolCalls) sent.set(id, answer);
      if (stream) await sendStream(response, format, answer, completion);
      else if (completion.cutOff) response.destroy();
      else sendJson(response, { status: 200, body: format.whole(answer) });
    } finally {
      closed.abort("closed");
    }
  }

  const server = http.createServer({ keepAliveTimeout: 120_000 }, (incoming, response) => {
    // A 400 is not retried, so a mistake in a test's script shows at once, as the agent's failure.
    serve(incoming, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else
        sendJson(response, {
          status: 400,
          body: { error: { message: `The scripted model threw: ${error}` } },
        });
    });
  });
  await once(server.listen({ port: 0, host: "127.0.0.1", backlog: 2048 }), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;

  return {
    url,
    variables: { MUSTER_LOCAL_URL: url, MUSTER_MODEL: "local/test-model" },
    /** Points a hosted provider (anthropic, openai, google or openrouter) at this server. */
    variablesFor: (provider: string, key = `test-key-for-${provider}`) => ({
      [`${provider.toUpperCase()}_BASE_URL`]: url,
      [`${provider.toUpperCase()}_API_KEY`]: key,
    }),
    requests,
    /** Calls being served now. */
    get active() {
      return load.active;
    },
    get peakConcurrency() {
      return load.peak;
    },
    async close() {
      const closing = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closing;
    },
  };
}

function describe({ model, messages: all, tools }: Omit<ReturnType<WireFormat["read"]>, "stream">) {
  const withRole = (role: string) => all.filter((message) => message.role === role);
  // Coding agents put context of their own beside a prompt, as further user messages.
  const prompts = withRole("user").filter(({ text }) => !ADDED_CONTEXT.test(text));
  const calls = withRole("assistant").flatMap((message) => message.toolCalls ?? []);
  return {
    model,
    prompt: prompts[0]?.text ?? "",
    lastUserText: prompts.at(-1)?.text ?? "",
    system: withRole("system")
      .map(({ text }) => text)
      .join("\n\n"),
    messages: all.filter(({ role }) => role !== "system"),
    tools,
    toolNames: tools.map(({ name }) => name),
    toolResults: withRole("tool").map(({ callId, text }) => ({
      name: calls.find(({ id }) => id === callId)?.name ?? "",
      output: text,
    })),
    turn: withRole("assistant").length + 1,
  };
}

function fillIn(completion: Completion, model: string, number: number): Answer {
  const { text = "", reasoning, secondThought, commentary, stop, usage, finish } = completion;
  const toolCalls = (completion.toolCalls ?? []).map(({ id, name, namespace, input }, index) => ({
    id: id ?? `call_${number}_${index}`,
    name,
    namespace,
    input,
    json: typeof input === "string" ? input : JSON.stringify(input),
  }));
  return {
    id: `reply_${number}`,
    model,
    text,
    pieces: (completion.wordDelayMs === undefined ? [text] : text.split(/(?<= )/)).filter(Boolean),
    reasoning,
    secondThought,
    commentary,
    stop,
    toolCalls,
    usage: usage === null ? null : { input: 10, output: 5, cached: 0, cacheWrite: 0, ...usage },
    finish: finish ?? (toolCalls.length > 0 ? "tools" : "stop"),
  };
}

/** A fault that is not retried, so the agent fails at once. */
export function badRequest(message = "The request is not valid") {
  return { status: 400, body: { error: { message, type: "invalid_request_error" } } };
}

function sendJson(response: http.ServerResponse, { status, headers, body }: HttpFailure) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  const content = body ?? { error: { message: http.STATUS_CODES[status] } };
  response.end(typeof content === "string" ? content : JSON.stringify(content));
}

async function sendStream(
  response: http.ServerResponse,
  format: WireFormat,
  answer: Answer,
  how: Completion,
) {
  const { content, closing } = format.events(answer);
  const ending = how.streamError ? [how.streamError] : how.cutOff ? [] : closing;
  const events = [...content, ...ending].map(toServerSentEvent);
  response.writeHead(200, { "content-type": "text/event-stream" });
  while (how.wordDelayMs !== undefined && events.length > ending.length && !response.destroyed) {
    response.write(events.shift());
    await sleep(how.wordDelayMs);
  }
  if (how.cutOff === true) response.write(`${events.join("")}\n`, () => response.destroy());
  else response.end(events.join(""));
}

function toServerSentEvent(event: object | string) {
  if (typeof event === "string") return `data: ${event}\n\n`;
  return `${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
}
