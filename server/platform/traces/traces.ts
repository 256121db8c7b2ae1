import type { Platform } from "@/server/platform/platform";
import type { SpanSink } from "./span-sink";

const PROTOCOLS = ["http/json", "http/protobuf"];

const sinks = new WeakMap<Platform["db"], Promise<SpanSink | null>>();

/** Where this process's spans go. Null when traces are off, and then none of their code is loaded. */
export function spanSink(platform: Platform): Promise<SpanSink | null> {
  const sink = sinks.get(platform.db) ?? openSink(platform);
  sinks.set(platform.db, sink);
  return sink;
}

/** Call it before the process leaves. */
export async function closeTraces({ db }: Platform): Promise<void> {
  const sink = sinks.get(db);
  sinks.delete(db);
  await (await sink)?.close();
}

async function openSink(platform: Platform): Promise<SpanSink | null> {
  const setting = (name: string): string =>
    platform.env.variables[`OTEL_${name}`]?.trim().toLowerCase() ?? "";
  const otlp = (name: string): string =>
    setting(`EXPORTER_OTLP_TRACES_${name}`) || setting(`EXPORTER_OTLP_${name}`);
  const endpoint = otlp("ENDPOINT");
  if (!endpoint || setting("SDK_DISABLED") === "true" || setting("TRACES_EXPORTER") === "none") return null;
  const protocol = otlp("PROTOCOL") || "http/json";
  // Given an address that it cannot read, the SDK would send to its default one.
  if (/^https?:$/.test(URL.parse(endpoint)?.protocol ?? "") && PROTOCOLS.includes(protocol))
    return new (await import("./span-sink")).SpanSink(platform, protocol);
  platform.log.warn(
    `Traces are off. OTEL_EXPORTER_OTLP_ENDPOINT must be an address like http://localhost:4318, and OTEL_EXPORTER_OTLP_PROTOCOL ${PROTOCOLS.join(" or ")}`,
  );
  return null;
}
