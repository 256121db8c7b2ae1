/** A span that has ended, as plain data for the thread that exports it. */
export interface SpanRecord {
  traceId: string;
  /** Random unless other spans must name it. */
  spanId?: string;
  parentId: string | null;
  name: string;
  /** It stands for a request to another service. */
  isClient?: boolean;
  startMs: number;
  endMs: number;
  attributes: Record<string, string | number | boolean | undefined>;
  /** `type` is one of a few fixed words. */
  error?: { type: string };
}

export type ToExporter = SpanRecord | "flush";

/** "sending": all that it was given is on its way. "done": the collector has answered, or is not there. */
export type FromExporter = "sending" | "done" | { failure: string };
