import { createHash } from "node:crypto";
import type { RuntimeName } from "@/server/core/project-settings";
import { isLive, type RunStatus } from "@/server/core/runs/run-status";
import type { Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import type { SecretMask } from "@/server/platform/secret-mask";
import type { SpanRecord } from "@/server/platform/traces/span-record";
import type { SpanSink } from "@/server/platform/traces/span-sink";
import type { RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import type { Call } from "@/worker/drivers/run/journal";
import { AgentTracer } from "./agent-tracer";
import { modelAttributes } from "./gen-ai";

type Span = Omit<SpanRecord, "traceId">;
type Stretch = Pick<Span, "startMs" | "endMs">;
type PhaseMember = Omit<Span, "parentId"> & { phase: string };

const digest = (text: string): string => createHash("sha256").update(text).digest("hex");

/**
 * One run is one trace. Its ids follow from stored rows, so every process that drives it agrees on them. Model calls
 * and tools are sent as they end. The run, its phases and its agents are read from the database when it ends or
 * pauses, so that a kill loses none of them and a slice repeats none.
 */
export class RunTrace {
  private readonly traceId: string;
  private readonly runtime: RuntimeName;
  private readonly showsContent: boolean;

  private constructor(
    private readonly platform: Platform,
    private readonly sink: SpanSink,
    private readonly run: RunRow,
    /** When it first started, and when it last started or resumed. */
    private readonly starts: { first: Rows.RunEvent; last: Rows.RunEvent },
  ) {
    const asked = platform.env.variables.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? "";
    this.traceId = digest(run.id).slice(0, 32);
    this.runtime = settingsOf(run).runtime;
    this.showsContent = /^(true|span_only|span_and_event)$/i.test(asked.trim());
  }

  static async open(platform: Platform, sink: SpanSink, run: RunRow): Promise<RunTrace | null> {
    if (run.dryRun || !isLive(run.status)) return null;
    const events = await platform.db.runEvent.findMany({
      where: { runId: run.id, revision: { lte: run.revision } },
      orderBy: { revision: "asc" },
    });
    const starts = events.filter(({ status }, i) => status === "running" && events[i - 1]?.status !== status);
    const [first, last] = [starts[0], starts.at(-1)];
    return first && last ? new RunTrace(platform, sink, run, { first, last }) : null;
  }

  agent(call: Call, secrets: SecretMask): AgentTracer {
    const parentId = this.idOf(call.id);
    const add = (span: Omit<Span, "parentId">): void => this.add({ ...span, parentId });
    return new AgentTracer(add, call, this.showsContent ? secrets : null);
  }

  /** Call it after each drive. It does nothing while the run goes on. */
  async close(): Promise<void> {
    const { db } = this.platform;
    const { id: runId, workflow, projectId, parentId, attempt } = this.run;
    const { first, last } = this.starts;
    const later = await db.runEvent.findMany({
      where: { runId, revision: { gt: last.revision } },
      orderBy: { revision: "asc" },
    });
    const ending = later.find(({ status }) => !isLive(status as RunStatus));
    if (!ending) return;
    const stretch = { startMs: last.createdAt.getTime(), endMs: ending.createdAt.getTime() };
    this.add({
      ...stretch,
      spanId: this.idOf("run"),
      parentId: first === last ? null : this.idOf("run", first),
      name: `invoke_workflow ${workflow}`,
      attributes: {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.workflow.name": workflow,
        "muster.run.id": runId,
        "muster.run.attempt": attempt,
        "muster.status": ending.status,
        "muster.project.id": projectId,
        "muster.parent.id": parentId ?? undefined,
      },
      error: ending.status === "failed" ? { type: "failed" } : undefined,
    });
    this.addPhases([...(await this.agentSpans(stretch)), ...(await this.stepSpans(stretch))]);
  }

  private addPhases(members: PhaseMember[]): void {
    const phases = new Map<string, Stretch>();
    for (const { phase, ...span } of members) {
      const { startMs, endMs } = phases.get(phase) ?? span;
      phases.set(phase, { startMs: Math.min(startMs, span.startMs), endMs: Math.max(endMs, span.endMs) });
      this.add({ ...span, parentId: this.idOf(`phase ${phase}`) });
    }
    for (const [phase, stretch] of phases) {
      const name = `phase ${phase}`;
      const ids = { spanId: this.idOf(name), parentId: this.idOf("run") };
      this.add({ ...stretch, ...ids, name, attributes: { "muster.phase.name": phase } });
    }
  }

  private async agentSpans(stretch: Stretch): Promise<PhaseMember[]> {
    const since = { gte: new Date(stretch.startMs) };
    const calls = await this.platform.db.agentCall.findMany({
      where: {
        runId: this.run.id,
        originRunId: null,
        startedAt: { not: null },
        OR: [{ startedAt: since }, { endedAt: since }, { endedAt: null, lastActivityAt: since }],
      },
      omit: { requestJson: true, answerJson: true, seenJson: true, changesJson: true },
    });
    return calls.map((call) => {
      // Any other label is the start of the prompt.
      const label = call.hasOwnLabel ? call.label : undefined;
      return {
        ...within(stretch, call),
        phase: call.phase,
        spanId: this.idOf(call.id),
        name: label ? `invoke_agent ${label}` : "invoke_agent",
        attributes: {
          "gen_ai.operation.name": "invoke_agent",
          "gen_ai.agent.id": call.id,
          "gen_ai.agent.name": label,
          "gen_ai.conversation.id": call.id,
          ...modelAttributes(call.model),
          "muster.runtime": this.runtime,
          "muster.status": call.endedAt ? call.status : "interrupted",
        },
        error: call.cause === null ? undefined : { type: call.cause },
      };
    });
  }

  private async stepSpans(stretch: Stretch): Promise<PhaseMember[]> {
    const steps = await this.platform.db.stepCall.findMany({
      where: { runId: this.run.id, originRunId: null, endedAt: { gte: new Date(stretch.startMs) } },
      select: { kind: true, phase: true, exitCode: true, error: true, startedAt: true, endedAt: true },
    });
    return steps.map((step) => ({
      ...within(stretch, step),
      phase: step.phase,
      name: step.kind,
      attributes: { "process.exit.code": step.exitCode ?? undefined },
      error: step.error === null ? undefined : { type: "failed" },
    }));
  }

  private add(span: Span): void {
    this.sink.add({ ...span, traceId: this.traceId });
  }

  private idOf(name: string, start = this.starts.last): string {
    return digest(`${this.run.id} ${start.revision} ${name}`).slice(0, 16);
  }
}

function within(stretch: Stretch, row: { startedAt: Date | null; endedAt: Date | null }): Stretch {
  const endMs = row.endedAt?.getTime() ?? stretch.endMs;
  return { startMs: Math.max(stretch.startMs, row.startedAt?.getTime() ?? endMs), endMs };
}
