import { buffer } from "node:stream/consumers";
import { loopbackServer } from "./loopback-server";

const flatten = (pairs = []) =>
  Object.fromEntries(pairs.map(({ key, value }) => [key, Object.values(value)[0]]));

/** An OTLP receiver on loopback. It reads JSON, and keeps protobuf as it came. */
export async function startCollector() {
  const spans = [];
  const received: { headers: object; text: string }[] = [];
  const { url, requests } = await loopbackServer(async (request, response) => {
    const text = (await buffer(request)).toString();
    if (request.method !== "POST" || request.url !== "/v1/traces") return void response.writeHead(404).end();
    received.push({ headers: request.headers, text });
    if (request.headers["content-type"] === "application/x-protobuf") return void response.end();
    for (const { resource, scopeSpans } of JSON.parse(text).resourceSpans)
      for (const span of scopeSpans.flatMap((scope) => scope.spans))
        spans.push({ ...span, attributes: flatten(span.attributes), resource: flatten(resource.attributes) });
    response.end("{}");
  });
  /** A span's name after those of its ancestors. A parent that never came is a question mark. */
  const pathOf = (span) => {
    if (!span) return "?";
    if (!span.parentSpanId) return span.name;
    return `${pathOf(spans.find(({ spanId }) => spanId === span.parentSpanId))} > ${span.name}`;
  };
  return {
    spans,
    received,
    requests,
    paths: () => spans.map(pathOf).sort(),
    variables: { OTEL_EXPORTER_OTLP_ENDPOINT: url, MUSTER_TRACE_FLUSH_MS: "60000" },
  };
}
