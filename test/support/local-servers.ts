/** Stand-ins for the servers that people run themselves, in front of a scripted model. */
import http from "node:http";
import { loopbackServer } from "./loopback-server";
import { callTool, type ModelRequest, type Respond, startModelServer } from "./model-server";

type Route = (body: Record<string, unknown>, url: URL) => { status?: number; body: unknown };

/** What the connection test asks of a model. */
export function readsFileThenRepeatsIt({ toolResults }: ModelRequest) {
  return toolResults[0]?.output ?? callTool("read_file", { path: "note.txt" });
}

/** Answers `routes` itself, by path, and passes model calls on. Everything else is not found. */
export async function serverWithRoutes(routes: Record<string, Route>, respond: Respond) {
  const model = await startModelServer(respond);
  const front = await loopbackServer(async (request, response) => {
    const url = new URL(request.url, model.url);
    const { method, headers } = request;
    const route = routes[url.pathname];
    if (!route && method === "POST" && url.pathname.startsWith("/v1/")) {
      const onward = http.request(url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
      );
      return void request.pipe(onward.on("error", () => response.destroy()));
    }
    const sent = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
    const { status = 200, body } = route?.(sent, url) ?? { status: 404, body: { error: "Not found" } };
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  const variables = { MUSTER_LOCAL_URL: `${front.url}/v1`, MUSTER_MODEL: "local/test-model" };
  return { variables, requests: model.requests, paths: front.requests };
}

export function tokensIn({ messages, tools = [] }, bytesPerToken = 4) {
  const texts = messages.map(({ content }) => content ?? "");
  return Math.ceil((JSON.stringify(tools).length + texts.join("").length) / bytesPerToken);
}

/**
 * Does as Ollama does: loads the model at its first call, drops the oldest messages and then tokens with no error,
 * and refuses a prompt that is too long only on its own API. `cuts` counts the prompts that it cut.
 */
export async function startOllama(windowTokens: number, respond: Respond, bytesPerToken = 4) {
  const state = { isLoaded: false, cuts: 0 };
  const routes: Record<string, Route> = {
    "/v1/models": () => ({ body: { data: [{ id: "test-model" }] } }),
    "/api/ps": () => ({
      body: { models: state.isLoaded ? [{ name: "test-model:latest", context_length: windowTokens }] : [] },
    }),
    "/api/chat": (body) =>
      body.truncate === false && tokensIn(body, bytesPerToken) > windowTokens
        ? { status: 400, body: { error: "the input length exceeds the context length" } }
        : { body: { done: true } },
  };
  const server = await serverWithRoutes(routes, async (request) => {
    state.isLoaded = true;
    const kept = { ...request.body, messages: [...request.body.messages] };
    if (tokensIn(kept, bytesPerToken) > windowTokens) state.cuts++;
    while (tokensIn(kept, bytesPerToken) > windowTokens && kept.messages.length > 2)
      kept.messages.splice(1, 1);
    const input = Math.min(tokensIn(kept, bytesPerToken), windowTokens);
    const isCut = input < tokensIn(request.body, bytesPerToken);
    const reply = isCut ? "An answer to half of the prompt" : await respond(request);
    const completion = typeof reply === "string" ? { text: reply } : reply;
    return { ...completion, usage: { input, output: 0, ...completion.usage } };
  });
  return { ...server, state };
}
