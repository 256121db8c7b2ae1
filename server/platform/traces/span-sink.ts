import type { Worker } from "node:worker_threads";
import { packagePath } from "@/server/platform/package-root";
import type { Platform } from "@/server/platform/platform";
import type { FromExporter, SpanRecord, ToExporter } from "./span-record";

/** Takes a process's spans, and never makes it wait for the collector. */
export class SpanSink {
  private readonly thread: Worker;
  private readonly exited: Promise<unknown>;
  private hasWarned = false;

  constructor(
    private readonly platform: Platform,
    protocol: string,
  ) {
    const { variables, networkName: host } = platform.env;
    // Turbopack would try to bundle the thread if it saw Worker imported.
    const threads = process.getBuiltinModule("node:worker_threads");
    this.thread = new threads.Worker(packagePath("dist", "traces-thread.js"), {
      env: { ...variables },
      execArgv: [],
      workerData: { protocol, host },
    });
    this.exited = new Promise((resolve) => this.thread.once("exit", resolve));
    this.thread.on("error", (error) => this.warn(error.message));
    this.thread.on("message", (message: FromExporter) => {
      if (typeof message === "object") this.warn(message.failure);
    });
    this.thread.unref();
  }

  add(span: SpanRecord): void {
    this.post(span);
  }

  /** Sends what is left, and gives the collector a moment to take it. */
  async close(): Promise<void> {
    const { traceFlushMs } = this.platform.env;
    let timer: NodeJS.Timeout | undefined;
    const giveUp = (): void => {
      this.warn(`The collector did not take them within ${traceFlushMs} ms (MUSTER_TRACE_FLUSH_MS).`);
      void this.thread.terminate();
    };
    this.thread.on("message", (message: FromExporter) => {
      if (message === "sending") timer = setTimeout(giveUp, traceFlushMs);
      if (message !== "done") return;
      clearTimeout(timer);
      void this.thread.terminate();
    });
    this.thread.ref();
    this.post("flush");
    await this.exited;
    clearTimeout(timer);
  }

  private post(message: ToExporter): void {
    this.thread.postMessage(message);
  }

  private warn(cause: string): void {
    if (!this.hasWarned)
      this.platform.log.warn({ cause }, "Some spans were not sent. Check OTEL_EXPORTER_OTLP_ENDPOINT");
    this.hasWarned = true;
  }
}
