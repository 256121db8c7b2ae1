import { formatUsd } from "@/server/core/text/format";
import { describeQuotaWait, formatLocalTime } from "@/server/core/runs/quota-wait";
import { describeTally, isLive } from "@/server/core/runs/run-status";
import type { CallSummary, RunChanges, RunSummary } from "@/server/core/runs/run-view";
import type { StepSummary } from "@/server/core/runs/step-view";
import { PERMISSION_WAIT } from "@/server/core/agents/runtimes";
import { truncate } from "@/server/core/text/text";
import { printLiveProgress } from "./live-progress";
import { paint, plain } from "./output";
import { QuestionPrompts } from "./question-prompts";
import type { Api } from "./session";

/** Prints a line for each agent or step that ends and each log line. In a terminal, a status line stays below them. */
export class RunProgress {
  private revision: number | undefined;
  private readonly told = new Map<string, string>();
  private readonly working = new Set<string>();
  private readonly asking = new Set<string>();
  private readonly prompts: QuestionPrompts;

  constructor(
    private readonly api: Api,
    private readonly id: string,
  ) {
    this.prompts = new QuestionPrompts(api, id);
  }

  /** Resolves to whether the run is still live, or about to be so again. */
  async look(leaving: AbortSignal): Promise<boolean> {
    const changes = await this.api.runs.changes({
      id: this.id,
      afterRevision: this.revision,
      skipsQueued: true,
    });
    this.revision = changes.run.revision;
    const log = changes.log.filter(({ attempt }) => attempt === changes.run.attempt);
    const lines = [
      ...changes.calls.flatMap((call) => this.once(call.id, this.callLine(call))),
      ...changes.steps.flatMap((step) => this.once(step.id, this.stepLine(step))),
      ...log.map(({ text }) => paint("dim", `  ${plain(truncate(text, 2000))}`, process.stderr)),
      ...this.quotaLines(changes.run),
      ...this.once("worker", changes.missingWorker),
    ];
    const isStillLive = isLive(changes.run.status);
    await printLiveProgress(lines, isStillLive && process.stderr.isTTY ? this.statusLine(changes) : null);
    const isAsking = changes.run.pausedFor === "answer";
    const goesOn = (isAsking || this.asking.size > 0) && (await this.prompts.attend(leaving));
    return isStillLive || (isAsking && goesOn);
  }

  private once(subject: string, line: string | null): string[] {
    if (line === null || this.told.get(subject) === line) return [];
    this.told.set(subject, line);
    return [line];
  }

  private quotaLines({ quotaWait }: RunSummary): string[] {
    if (!quotaWait) return [];
    return [
      ...this.once("quota", plain(quotaWait.message)),
      ...this.once("quota wait", `… ${describeQuotaWait(quotaWait, formatLocalTime)}`),
    ];
  }

  private callLine(call: CallSummary): string | null {
    if (call.status === "running") this.working.add(call.id);
    else this.working.delete(call.id);
    const name = plain(`${call.phase} › ${call.label}`);
    if (call.status === "answered")
      return call.isReused ? null : `${paint("green", "✓", process.stderr)} ${name}`;
    if (call.status === "failed")
      return `${paint("red", "✗", process.stderr)} ${name}: ${plain(call.error ?? "")}`;
    if (call.waitingFor === null) return null;
    const until = call.waitingUntil ? ` until ${new Date(call.waitingUntil).toLocaleTimeString()}` : "";
    const how = call.waitingFor.startsWith(PERMISSION_WAIT)
      ? '. Answer in the Inbox, or see "muster permission list"'
      : "";
    return this.once("wait", `… Waiting for ${plain(call.waitingFor)}${until}${how}`)[0] ?? null;
  }

  private stepLine({ id, phase, label, status, exitCode, outcome, originRunId }: StepSummary): string | null {
    this.working[status === "running" ? "add" : "delete"](id);
    this.asking[status === "waiting" ? "add" : "delete"](id);
    if ((status !== "done" && status !== "failed") || originRunId !== null) return null;
    const mark =
      status === "failed" || exitCode
        ? paint("red", "✗", process.stderr)
        : paint("green", "✓", process.stderr);
    return `${mark} ${plain(`${phase} › ${label}: ${outcome ?? ""}`)}`;
  }

  private statusLine({ run }: RunChanges): string {
    const parts = [run.phase ?? "Starting", describeTally(run.agents), `${this.working.size} working`];
    return plain([...parts, `cost ${formatUsd(run.usage.costUsd)}`].join(" · ")).replace(/\s/g, " ");
  }
}
