import { setImmediate as nextTurn } from "node:timers/promises";
import { mayChangeFiles, type Message } from "@/server/core/agents/conversation";
import type { Reported } from "@/server/core/measurements/measurement-events";
import type { AgentRequest } from "@/server/core/runs/script-protocol";
import {
  addUsage,
  NO_USAGE,
  roundUsd,
  type Usage,
  type UsageTotals,
  usageTotalsOf,
} from "@/server/core/agents/usage";
import type { Lease } from "@/server/jobs/lease";
import type { PriceList } from "@/server/models/prices";
import type { Rows, Tx } from "@/server/platform/database";
import type { SqlTx } from "@/server/platform/direct-sql";
import { inBatches } from "@/server/platform/in-batches";
import { insertRows } from "@/server/platform/insert-rows";
import type { Platform } from "@/server/platform/platform";
import { reviseRow } from "@/server/platform/update-row";
import type { RunRow } from "@/server/runs/find-run";
import type { PinnedChild } from "@/server/runs/pinned-script";
import { toStoredMessage } from "@/server/runs/read-conversation";
import { copyRecords, type TakenAnswer } from "@/server/runs/reuse/copy-records";
import { queueQuestionEvent } from "@/server/runs/steps/questions";
import { workTopic } from "@/server/work/announce";
import { recordSpend, UnrecordedSpend } from "@/server/spend/record-spend";
import type { SpendAccount } from "@/server/spend/spend-account";
import { recordSavings, type SavedCall } from "@/server/spend/record-savings";
import { addLostCall, type Flight, type LostTotals } from "./lost-calls";
import { updateCalls } from "./update-calls";

/** What only viewers wait for is written this much later, together with whatever else has come up by then. */
const LAZY_WRITE_MS = 250;
/** A request is stored as in flight this soon, or a death would hide what it cost. */
const FLIGHT_WRITE_MS = 25;
/** Quicker calls end so often that their answers had better share transactions. */
const SLOW_CALL_MS = 100;

export type Call = Omit<Rows.AgentCall, "requestJson">;
export type Step = Omit<Rows.RunStep, "runId">;
export type StepCall = Omit<Rows.StepCall, "revision">;

/** The columns of a run that its holder alone writes. */
export type Progress = UsageTotals &
  LostTotals &
  Pick<RunRow, "phase" | "agentsTotal" | "agentsAnswered" | "agentsFailed" | "agentsStarted"> &
  Pick<RunRow, "agentsReused" | "savedUsd" | "hasUnpricedSavings">;

type RunColumns = Progress & Pick<RunRow, "inFlightJson">;

class Batch {
  readonly newCalls = new Map<string, Call & { requestJson: () => string }>();
  readonly changedCalls = new Map<string, Partial<Call>>();
  readonly messages: Rows.AgentMessage[] = [];
  readonly taken: TakenAnswer[] = [];
  readonly saved: SavedCall[] = [];
  readonly logLines: Omit<Rows.LogLine, "revision">[] = [];
  readonly steps = new Map<string, Step>();
  readonly stepCalls = new Map<string, StepCall>();
  readonly children: PinnedChild[] = [];
  readonly spend = new UnrecordedSpend();
  /** It holds an outcome or a tool's result, which no later drive has to get again. */
  isProgress = false;
  /** It is written at once. Agents that shared a write would start together, answer together and queue again. */
  isUrgent = false;

  /** It takes no earlier answer and has no step, as most batches of most runs. */
  get isOnlyOfAgents(): boolean {
    return this.taken.length + this.steps.size + this.stepCalls.size + this.children.length === 0;
  }
}

/**
 * All of a drive's writes. Changes apply in memory at once and reach the database in order, many to a
 * transaction. Whatever the script is about to see must be followed by `commit()`.
 */
export class Journal {
  readonly progress: Progress;

  private batch: Batch | null = null;
  private lastWrite: Promise<void> = Promise.resolve();
  private isWriteQueued = false;
  private lazyTimer: NodeJS.Timeout | undefined;
  private flightTimer: NodeJS.Timeout | undefined;
  private readonly flights = new Map<Call, Flight>();

  constructor(
    private readonly platform: Platform,
    private readonly lease: Lease,
    private readonly run: RunRow,
    private readonly account: SpendAccount,
    private readonly prices: PriceList,
    private readonly onFault: (error: unknown) => void,
  ) {
    this.progress = {
      ...usageTotalsOf(run),
      lostCalls: run.lostCalls,
      lostCostUsd: run.lostCostUsd,
      phase: run.phase,
      agentsTotal: run.agentsTotal,
      agentsAnswered: run.agentsAnswered,
      agentsFailed: run.agentsFailed,
      agentsStarted: run.agentsStarted,
      agentsReused: run.agentsReused,
      savedUsd: run.savedUsd,
      hasUnpricedSavings: run.hasUnpricedSavings,
    };
  }

  updateRun(change: Partial<Progress>): void {
    Object.assign(this.progress, change);
    this.open();
  }

  addCall(call: Call, request: AgentRequest): void {
    this.open().newCalls.set(call.id, { ...call, requestJson: () => JSON.stringify(request) });
    this.progress.agentsTotal++;
  }

  updateCall(call: Call, change: Partial<Call>): void {
    Object.assign(call, change);
    if (change.status) this.endFlight(call);
    if (change.endedAt) this.open().isProgress = true;
    if (change.endedAt && call.startedAt && +change.endedAt - +call.startedAt > SLOW_CALL_MS)
      this.open().isUrgent = true;
    const { newCalls, changedCalls } = this.open();
    const unwritten = newCalls.get(call.id) ?? changedCalls.get(call.id);
    if (unwritten) Object.assign(unwritten, change);
    else changedCalls.set(call.id, { ...change });
  }

  /** Counts a call that has taken the answer of `from`, and gives it that conversation. */
  addTaken({ id, model, savedUsd }: Call, from: TakenAnswer["from"]): void {
    const { progress } = this;
    this.open().taken.push({ callId: id, from });
    if (!this.run.dryRun) this.open().saved.push({ model, savedUsd });
    progress.agentsAnswered++;
    progress.agentsReused++;
    progress.savedUsd = roundUsd(progress.savedUsd + (savedUsd ?? 0));
    progress.hasUnpricedSavings ||= savedUsd === null;
  }

  /** `promptTokens` is an estimate, or 0 when only an outside program knows. */
  beginFlight(call: Call, promptTokens: number): void {
    const { model } = call;
    const tokens = { ...NO_USAGE, inputTokens: promptTokens };
    this.flights.set(call, {
      model,
      costUsd: model && promptTokens > 0 ? this.prices.costOf(model, tokens) : null,
    });
    this.open();
    this.flightTimer ??= setTimeout(() => void this.commit(), FLIGHT_WRITE_MS).unref();
  }

  /** The call's request, if it has one, is over. One that `isLost` was neither answered nor refused. */
  endFlight(call: Call, { isLost = false } = {}): void {
    const flight = this.flights.get(call);
    if (!flight) return;
    this.flights.delete(call);
    const { spend } = this.open();
    if (isLost) this.updateRun(addLostCall(this.progress, spend, flight));
  }

  addUsage(call: Call, usage: Usage): void {
    this.endFlight(call);
    this.updateCall(call, addUsage(call, usage));
    this.updateRun(addUsage(this.progress, usage));
    this.open().spend.add("agent", call.model, usage);
  }

  /** What a command or the script says that it spent, on its own and not through an agent. */
  addReported({ costUsd, inputTokens, outputTokens }: Reported): void {
    if (this.run.dryRun || !(costUsd || inputTokens || outputTokens)) return;
    this.updateRun({ pricedCostUsd: roundUsd(this.progress.pricedCostUsd + (costUsd ?? 0)) });
    const tokens = { inputTokens: inputTokens ?? 0, outputTokens: outputTokens ?? 0 };
    this.open().spend.add("reported", null, { ...NO_USAGE, ...tokens, costUsd });
  }

  addMessage(call: Call, position: number, message: Message, prompt: string): void {
    if (mayChangeFiles(message)) this.lease.stayOnHost();
    if (message.role === "tool") this.open().isProgress = true;
    this.open().messages.push({ callId: call.id, position, bodyJson: toStoredMessage(message, prompt) });
  }

  addLogLine(line: Pick<Rows.LogLine, "position" | "level" | "textJson">): void {
    this.open().logLines.push({
      ...line,
      runId: this.run.id,
      attempt: this.run.attempt,
      createdAt: new Date(),
    });
  }

  saveStep(step: Step): void {
    if (step.releaseOrder !== null) this.open().isProgress = true;
    this.open().steps.set(step.key, step);
  }

  /** Not for a question that is open, whose row is then its answerer's to change. */
  saveStepCall(step: StepCall): void {
    if (step.releaseOrder !== null) this.open().isProgress = true;
    this.open().stepCalls.set(step.id, { ...step });
  }

  addChild(child: PinnedChild): void {
    this.open().children.push(child);
  }

  /** Resolves once every change so far is durable. After one failure, nothing more is ever written. */
  commit(): Promise<void> {
    if (this.batch && !this.isWriteQueued) {
      this.isWriteQueued = true;
      this.lastWrite = this.lastWrite.then(() => this.writeBatch());
      this.lastWrite.catch(this.onFault);
    }
    return this.lastWrite;
  }

  private open(): Batch {
    this.lazyTimer ??= setTimeout(() => void this.commit(), LAZY_WRITE_MS).unref();
    return (this.batch ??= new Batch());
  }

  private async writeBatch(): Promise<void> {
    if (!this.batch?.isUrgent) await nextTurn();
    const { batch } = this;
    const inFlightJson = this.flights.size > 0 ? JSON.stringify([...this.flights.values()]) : null;
    const columns = { ...this.progress, inFlightJson };
    clearTimeout(this.lazyTimer);
    clearTimeout(this.flightTimer);
    this.lazyTimer = this.flightTimer = undefined;
    this.batch = null;
    this.isWriteQueued = false;
    const options = { isProgress: batch?.isProgress };
    if (batch?.isOnlyOfAgents)
      await this.lease.writeSql((tx) => this.storeAgents(tx, batch, columns), options);
    else if (batch) await this.lease.write((tx) => this.store(tx, batch, columns), options);
    this.platform.signals.send(workTopic(this.run.id));
  }

  /** Gives the run's new revision. */
  private async storeAgents(tx: SqlTx, batch: Batch, columns: RunColumns): Promise<number> {
    const { env } = this.platform;
    const revision = await reviseRow(tx, env, "Run", { ...columns, id: this.run.id });
    await insertRows(tx, env, "AgentCall", revised(batch.newCalls.values(), revision));
    const changes = Array.from(batch.changedCalls, ([id, change]) => ({ ...change, id, revision }));
    await updateCalls(tx, env, changes);
    await insertRows(tx, env, "AgentMessage", batch.messages);
    await insertRows(tx, env, "LogLine", revised(batch.logLines, revision));
    for (const entry of batch.spend.entries) await recordSpend(tx, this.account, entry);
    return revision;
  }

  private async store(tx: Tx, batch: Batch, columns: RunColumns): Promise<void> {
    const runId = this.run.id;
    const revision = await this.storeAgents(tx, batch, columns);
    await copyRecords(tx, this.platform.env, runId, batch.taken);
    for (const step of batch.steps.values()) {
      const where = { runId_key: { runId, key: step.key } };
      await tx.runStep.upsert({ where, create: { runId, ...step }, update: step });
    }
    await this.storeStepCalls(tx, revised(batch.stepCalls.values(), revision));
    for (const child of batch.children) await tx.runChild.createMany({ data: { runId, ...child } });
    await recordSavings(tx, this.account, batch.saved);
  }

  private async storeStepCalls(tx: Tx, steps: Rows.StepCall[]): Promise<void> {
    // Replacing whole rows takes two statements, however many steps a wide script makes at once.
    for (const ids of inBatches(steps.map(({ id }) => id)))
      await tx.stepCall.deleteMany({ where: { id: { in: ids } } });
    await insertRows(tx, this.platform.env, "StepCall", steps);
    for (const step of steps) if (step.status === "waiting") await queueQuestionEvent(tx, this.run, step);
  }
}

function revised<Row>(rows: Iterable<Row>, revision: number): (Row & { revision: number })[] {
  return Array.from(rows, (row) => ({ ...row, revision }));
}
