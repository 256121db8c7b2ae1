// The only place that loads OpenTelemetry. Its exporter keeps a process alive while it retries, and a thread can be ended.
import { subscribe } from "node:diagnostics_channel";
import type { ClientRequest } from "node:http";
import { setImmediate } from "node:timers/promises";
import { parentPort, workerData } from "node:worker_threads";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, TraceFlags } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
} from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  RandomIdGenerator,
  type SpanExporter,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import { errorMessage } from "@/server/core/errors";
import type { FromExporter, SpanRecord, ToExporter } from "./span-record";

/** The spans of the largest run's agents, which all come at its end, and some room. */
const MAX_QUEUED_SPANS = 15_000;
/** What a kill can lose. */
const BATCH_DELAY_MS = 1000;

const { protocol, host } = workerData as { protocol: string; host: string };
const tell = (message: FromExporter): void => parentPort?.postMessage(message);

const otlp = protocol === "http/protobuf" ? new ProtobufExporter() : new JsonExporter();
const exporter: SpanExporter = {
  export: (spans, done) =>
    otlp.export(spans, (result) => {
      if (result.error) tell({ failure: result.error.message });
      done(result);
    }),
  shutdown: () => otlp.shutdown(),
};
const batches = new BatchSpanProcessor({
  exporter,
  maxQueueSize: MAX_QUEUED_SPANS,
  scheduledDelayMillis: BATCH_DELAY_MS,
});

const random = new RandomIdGenerator();
let current: SpanRecord | undefined;

const tracer = new TracerProvider({
  resource: defaultResource()
    .merge(resourceFromAttributes({ "service.name": "muster", "host.name": host }))
    .merge(detectResources({ detectors: [envDetector] })),
  idGenerator: {
    generateTraceId: () => current?.traceId ?? random.generateTraceId(),
    generateSpanId: () => current?.spanId ?? random.generateSpanId(),
  },
  spanProcessors: [batches],
}).getTracer("muster");

function record(given: SpanRecord): void {
  current = given;
  const { traceId, parentId: spanId, name, isClient, startMs, endMs, attributes, error } = given;
  const parent =
    spanId === null
      ? ROOT_CONTEXT
      : trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: TraceFlags.SAMPLED });
  const kind = isClient ? SpanKind.CLIENT : SpanKind.INTERNAL;
  const span = tracer.startSpan(name, { kind, attributes, startTime: new Date(startMs) }, parent);
  if (error) span.setAttribute("error.type", error.type).setStatus({ code: SpanStatusCode.ERROR });
  span.end(new Date(Math.max(startMs, endMs)));
}

async function flush(): Promise<void> {
  // The exporter tells of a refused connection only after its retries, which a leaving process does not wait for.
  subscribe("http.client.request.error", (event) => {
    const { request, error } = event as { request: ClientRequest; error: Error };
    if (request.reusedSocket) return;
    tell({ failure: errorMessage(error) });
    tell("done");
  });
  const flushed = batches.forceFlush().catch(() => undefined);
  await setImmediate();
  tell("sending");
  await flushed;
  // A batch that was on its way already is not among those.
  await otlp.forceFlush();
  tell("done");
}

parentPort?.on("message", (message: ToExporter) => (message === "flush" ? void flush() : record(message)));
