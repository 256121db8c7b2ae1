import { isMusterError } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import type { AskRequest, GlobRequest, ShellRequest, StepRequest } from "@/server/core/runs/steps";
import { fromStored } from "@/server/core/stored";
import { count } from "@/server/core/text/text";
import { stepStandIn } from "@/server/definitions/scripts/step-stand-in";
import { listProjectFiles, matchPaths } from "@/server/projects/files/glob-files";
import { worktreeMarkSchema } from "@/server/runs/branches/worktree-mark";
import { EarlierSteps } from "@/server/runs/reuse/earlier-steps";
import { plannedFiles } from "@/server/runs/steps/planned-steps";
import { shellRefusal } from "@/server/runs/steps/step-access";
import type { DriveState } from "@/worker/drivers/run/drive-state";
import { givenAnswer, readGivenStep } from "@/worker/drivers/run/dry-run-answers";
import type { StepCall } from "@/worker/drivers/run/journal";
import { OpenQuestions } from "./open-questions";
import { runStepCommand } from "./run-step-command";
import { type AskedStep, StepLedger } from "./step-ledger";

const NOBODY_TO_ASK =
  'ask() has no default, and nobody can answer in a trial or a scheduled run. Give it one, as in ask(question, { default: "no" }).';

/** Carries out a run's `shell()`, `glob()` and `ask()` calls. Commands run so many at once, beside the agents. */
export class StepRunner {
  readonly questions: OpenQuestions;

  private readonly ledger: StepLedger;
  private readonly earlier: EarlierSteps | null;
  private readonly closing = new AbortController();
  private readonly queuedCommands: AskedStep[] = [];
  private readonly queuedOthers: AskedStep[] = [];
  private readonly working = new Set<Promise<void>>();
  /** The listings that the script asks for together share one reading of the folder. */
  private files?: Promise<string[]>;
  private commandsAtWork = 0;
  private isStarting = true;

  constructor(
    private readonly state: DriveState,
    stored: StepCall[],
  ) {
    this.ledger = new StepLedger(state, stored);
    this.questions = new OpenQuestions(state, this.ledger);
    this.earlier = EarlierSteps.of(state);
  }

  get isBusy(): boolean {
    return this.working.size > 0;
  }

  add(ticket: number, request: StepRequest): void {
    const asked = this.ledger.ask(ticket, request);
    if (request.kind === "glob") this.files = undefined;
    if (asked) (request.kind === "shell" ? this.queuedCommands : this.queuedOthers).push(asked);
  }

  fill(): void {
    if (!this.isStarting) return;
    const room = this.state.settings.concurrency - this.commandsAtWork;
    for (const asked of [...this.queuedOthers.splice(0), ...this.queuedCommands.splice(0, room)])
      this.start(asked);
  }

  /** Lets the commands at work finish, and starts no more. */
  stopStarting(): void {
    this.isStarting = false;
  }

  /** Resolves once every command has ended. */
  async close(): Promise<void> {
    this.isStarting = false;
    this.closing.abort();
    await Promise.all([...this.working, this.questions.close()]);
  }

  private start(asked: AskedStep): void {
    const slots = Number(asked.request.kind === "shell");
    this.commandsAtWork += slots;
    const work = this.carryOut(asked)
      .catch((error: unknown) => {
        if (this.closing.signal.aborted) return;
        if (!isMusterError(error)) throw error;
        return this.ledger.settle(asked, { error: error.message });
      })
      .catch(this.state.fail)
      .finally(() => {
        this.commandsAtWork -= slots;
        this.working.delete(work);
        this.state.notify();
      });
    this.working.add(work);
  }

  private async carryOut(asked: AskedStep): Promise<void> {
    const { request } = asked;
    const error = request.kind === "shell" ? shellRefusal(this.state.settings) : null;
    if (error !== null) return this.ledger.settle(asked, { error });
    if (await this.takeEarlier(asked)) return;
    if (request.kind === "glob") return this.listFiles({ ...asked, request });
    if (this.state.run.dryRun) return this.standIn({ ...asked, request });
    return request.kind === "ask" ? this.ask({ ...asked, request }) : this.runCommand({ ...asked, request });
  }

  private async takeEarlier(asked: AskedStep): Promise<boolean> {
    const { step, request } = asked;
    if (!this.earlier || step.startedAt !== null) return false;
    const found = await this.earlier.find(step.key, request);
    if (!found) return false;
    let markJson: string | null = null;
    if (found.markJson !== null) {
      // A dry run makes no branch.
      const mark = fromStored(worktreeMarkSchema, found.markJson);
      const taken = this.state.run.dryRun
        ? { mark }
        : await this.state.worktrees.takeMarked(mark, step.label);
      if ("whyRan" in taken) return false;
      markJson = JSON.stringify(taken.mark);
    } else if (request.kind !== "ask" && (await this.haveAgentsChangedFiles())) return false;
    const { valueJson, exitCode, outcome, answererName } = found;
    const origin = { originRunId: found.originRunId ?? found.runId, status: "done", endedAt: new Date() };
    await this.ledger.release(asked, { valueJson, exitCode, outcome, answererName, markJson, ...origin });
    return true;
  }

  /** After that, an earlier test result or listing would describe files that are no longer there. */
  private async haveAgentsChangedFiles(): Promise<boolean> {
    const { platform, run } = this.state;
    const where = { runId: run.id, originCallId: null, branch: null, changesJson: { not: null } };
    return (await platform.db.agentCall.findFirst({ where, select: { id: true } })) !== null;
  }

  private async listFiles(asked: AskedStep<GlobRequest>): Promise<void> {
    const { platform, directory, run, settings } = this.state;
    const startedAt = new Date();
    const scope = { platform, workspace: { directory, grants: settings.grants } };
    const files = await (this.files ??= run.dryRun
      ? plannedFiles(scope, settings)
      : listProjectFiles(scope, this.closing.signal));
    const value = matchPaths(files, asked.request.patterns);
    await this.ledger.settle(asked, { value }, { startedAt, outcome: count(value.length, "file") });
  }

  private standIn(asked: AskedStep<ShellRequest | AskRequest>): Promise<void> {
    const { request, step } = asked;
    const given = givenAnswer(this.state.settings.answers, step.label);
    if (given === undefined) {
      const outcome = `Not ${request.kind === "ask" ? "asked" : "run"} in a dry run`;
      return this.ledger.settle(asked, { value: stepStandIn(request, step.position + 1) }, { outcome });
    }
    const read = readGivenStep(request, step.label, given);
    const result = request.kind === "shell" && "value" in read && isRecord(read.value) ? read.value : null;
    const exitCode = result && Number(result.exitCode);
    return this.ledger.settle(asked, read, { outcome: "From the answers file", exitCode });
  }

  private ask(asked: AskedStep<AskRequest>): Promise<void> {
    const { run, settings } = this.state;
    if (run.parentId === null && !settings.isUnattended) return this.questions.add(asked);
    const value = asked.request.default;
    const outcome = "Nobody attends this run, so the script got the default";
    return this.ledger.settle(asked, value === undefined ? { error: NOBODY_TO_ASK } : { value }, { outcome });
  }

  private async runCommand(asked: AskedStep<ShellRequest>): Promise<void> {
    const { state, ledger } = this;
    const { signal } = this.closing;
    const { request, step } = asked;
    const { result: value, mark } = await state.worktrees.use(
      request.worktree,
      { label: step.label, signal },
      (directory) => runStepCommand(state, ledger, asked, { directory, signal }),
    );
    if (value === null) return ledger.update(step, { status: "queued" });
    const { exitCode, timedOut } = value;
    const outcome = timedOut ? "Timed out" : `Exit code ${exitCode}`;
    await ledger.settle(asked, { value }, { exitCode, outcome, markJson: mark && JSON.stringify(mark) });
  }
}
