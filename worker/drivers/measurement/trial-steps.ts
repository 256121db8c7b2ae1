import { categorizeFailure, type Failure } from "@/server/core/categories/categorize";
import { isMusterError } from "@/server/core/errors";
import { decisiveGrade, scoreOf, verdictOf } from "@/server/core/measurements/grades";
import { OUTCOMES, type Verification } from "@/server/core/measurements/measurement-view";
import { formatDuration } from "@/server/core/text/format";
import { storableText } from "@/server/core/text/text";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import { commitOfTrial } from "@/server/measurements/case-commits";
import { readToolReports } from "@/server/measurements/read-tool-reports";
import { readObserved } from "@/server/measurements/task-output";
import { cleanupRun, taskRun, type TrialInput, trialInput } from "@/server/measurements/trial-runs";
import { loadModelCatalog } from "@/server/models/catalog";
import { knownSecrets } from "@/server/models/known-secrets";
import type { Rows, Tx } from "@/server/platform/database";
import { asSystem } from "@/server/platform/platform";
import { searchSafely } from "@/server/platform/safe-pattern";
import type { RunRow } from "@/server/runs/find-run";
import type { RunDraft } from "@/server/runs/propose-run";
import { runWork } from "@/server/runs/run-work";
import { workTopic } from "@/server/work/announce";
import { stopWork } from "@/server/work/stop";
import { hasStatements } from "@/server/definitions/workflow-md/statements";
import { projectDirectory } from "@/server/projects/project-directory";
import type { TrialCounter } from "@/server/measurements/count-trials";
import {
  closeIfPaused,
  finishChildRun,
  startChildRun,
  type TrialDrive,
} from "@/worker/drivers/shared/child-runs";
import {
  checkReportedLimits,
  readFigures,
  readReported,
  readRunFailure,
  type RunFailure,
} from "./task-ending";
import { excerpt } from "@/worker/drivers/shared/task-result";
import { throwIfModelIsOut } from "@/worker/drivers/shared/model-outage";
import type { CountedTrial } from "@/server/core/measurements/measurement-figures";
import { awaitOpinion, opinionRun } from "./category-opinion";
import { describeChangedFiles } from "./changed-files";
import { gradeTrial } from "./trial-grader";
import type { TrialPlaces } from "./trial-places";
import { awaitTimeout } from "./trial-timeout";
import { artifactFolder, removeArtifactFolder } from "@/worker/drivers/shared/artifact-folders";
import { withArtifacts } from "@/server/measurements/artifacts";

const KEPT_OUTPUT_LENGTH = 3900;
const CLEANUP_PROBLEM_LENGTH = 1000;
const CATEGORIZED_LENGTH = 100_000;

type Change = Partial<Rows.Trial>;

/** Takes one trial from wherever its row stands to its outcome: task, verification, category. */
export class TrialSteps {
  private readonly input: TrialInput;

  constructor(
    private readonly drive: TrialDrive,
    private readonly subject: PinnedSubject,
    private readonly places: TrialPlaces,
    private readonly counter: TrialCounter,
    private readonly trial: Rows.Trial,
  ) {
    this.input = trialInput(subject, trial);
  }

  async finish(): Promise<void> {
    const { trial } = this;
    const runId = await this.runOf("runId", () => taskRun(this.subject, this.input));
    if (trial.task === null) await this.recordTask(await this.finishTask(runId));
    if (trial.verification === null) await this.save(await this.verify(runId));
    if (trial.isUnsure && this.subject.settings.categorizeWithModel) await this.askModel();
    await this.cleanUp(runId);
    const outcome = OUTCOMES[trial.verification as Verification];
    await this.places.release(trial.index, { keepsWork: outcome === "unverified" });
    await removeArtifactFolder(artifactFolder(this.drive.platform.env, trial));
    const changesJson = outcome === "unverified" ? trial.changesJson : null;
    await this.save({ outcome, changesJson, endedAt: new Date() }, async (tx) => {
      const spent = [
        trial.verifyRunId ?? "",
        trial.cleanupRunId ?? "",
        outcome === "unverified" ? "" : runId,
      ];
      await tx.taskOutput.deleteMany({ where: { runId: { in: spent } } });
    });
  }

  /** An agent's or a command's timeout is its own. A script's spans all of its agents, so it is kept here. */
  private async finishTask(runId: string): Promise<RunRow> {
    const { markdown, script } = this.subject;
    const hasTimeout = script !== null && markdown !== null && markdown.constraints.timeoutMs !== null;
    const ended = new AbortController();
    const stopping = hasTimeout ? this.stopWhenOverdue(runId, ended.signal).catch(() => undefined) : null;
    try {
      return await finishChildRun(this.drive, runId);
    } finally {
      ended.abort();
      await stopping;
    }
  }

  private async stopWhenOverdue(runId: string, ended: AbortSignal): Promise<void> {
    const { platform } = this.drive;
    if (!(await awaitTimeout(platform.db, { runId, timeoutMs: this.subject.settings.run.deadlineMs }, ended)))
      return;
    await this.save({ isOverdue: true });
    await stopWork(asSystem(platform), runWork, { id: runId });
  }

  private async recordTask(run: RunRow): Promise<void> {
    throwIfModelIsOut(run);
    const { db } = this.drive.platform;
    const figures = await readFigures(db, run, this.trial);
    const failure =
      (run.status === "stopped" ? this.timeoutFailure() : null) ??
      (await readRunFailure(db, run)) ??
      checkReportedLimits(this.subject, figures);
    const ending = failure
      ? {
          task: "failed",
          verification: "skipped",
          score: 0,
          ...(await this.describe(run.id, failure.reason, failure)),
        }
      : { task: "completed", changesJson: await this.readChanges(run) };
    await this.save({ ...figures, ...ending });
    await closeIfPaused(this.drive, run);
  }

  private timeoutFailure(): RunFailure | null {
    const reason = `It passed its timeout of ${formatDuration(this.subject.settings.run.deadlineMs)}.`;
    return this.trial.isOverdue ? { reason, message: reason, cause: "deadline" } : null;
  }

  /** A judge sees them as they were when the task ended, also when it is asked again later. */
  private async readChanges(run: RunRow): Promise<string | null> {
    const { drive, subject, places, trial } = this;
    const { platform } = drive;
    if (!subject.markdown || !hasStatements(subject.markdown)) return null;
    const directory =
      (await places.directoryOf(trial.index)) ??
      subject.settings.run.directory ??
      (await projectDirectory(platform, subject.project));
    const base = commitOfTrial(subject, trial.index) ?? subject.snapshot;
    const task = { directory, base, startedAt: run.startedAt ?? trial.startedAt };
    const changes = await describeChangedFiles(platform, task, drive.lease.lost).catch((error: unknown) => {
      if (!isMusterError(error)) throw error;
      return `They could not be listed. ${error.message}`;
    });
    const secrets = await knownSecrets(platform, await loadModelCatalog(platform));
    return changes && JSON.stringify(secrets.text(changes));
  }

  private async verify(runId: string): Promise<Change> {
    const { drive, subject, trial, input } = this;
    const { db } = drive.platform;
    const observed = await readObserved(db, runId);
    const output = observed && storableText(excerpt(observed.output, KEPT_OUTPUT_LENGTH));
    if (!subject.markdown) {
      const { agentsTotal } = await db.run.findUniqueOrThrow({
        where: { id: runId },
        select: { agentsTotal: true },
      });
      // A listing alone is what a script does that then finds nothing to work on.
      const steps = await db.stepCall.count({ where: { runId, status: "done", kind: { not: "glob" } } });
      if (agentsTotal + steps > 0) return { verification: "confirmed", score: 1, output };
      const reason = "The script started no agents.";
      const described = await this.describe(runId, reason, { message: reason, cause: "script" });
      return { verification: "refuted", score: 0, ...described };
    }
    if (!observed)
      return { verification: "error", reason: "Its run was deleted, so there is nothing to check." };
    const graded = { drive, subject, trial, input, runOf: this.runOf.bind(this) };
    const { grades, event } = await gradeTrial(graded, subject.markdown, observed);
    const { verification, reason } = verdictOf(grades);
    const change = { verification, output, score: scoreOf(grades), gradesJson: JSON.stringify(grades) };
    if (verification === "confirmed") return change;
    if (verification === "error") return { ...change, reason: storableText(reason) };
    const failure: Failure =
      decisiveGrade(grades)?.statement === undefined
        ? { message: `${observed.output}\n${reason}`, cause: "criteria", event }
        : { message: observed.output, cause: "judge", reason };
    const toolReports = await readToolReports(db, runId);
    return { ...(await this.describe(runId, reason, { ...failure, toolReports })), ...change };
  }

  private async describe(runId: string, reason: string, failure: Failure): Promise<Change> {
    const { markdown, input } = this.subject;
    const event = (await readReported(this.drive.platform.db, runId)).failure ?? failure.event;
    const message = excerpt(failure.message, CATEGORIZED_LENGTH);
    const custom = { rules: [...(markdown?.rules ?? []), ...input.rules], search: searchSafely };
    const { evidence, detail, ...found } = categorizeFailure({ ...failure, message, event }, custom);
    return {
      ...{ ...found, evidence: storableText(evidence), detail: detail && storableText(detail) },
      reason: storableText(reason, 1100),
      output: storableText(excerpt(message, KEPT_OUTPUT_LENGTH)),
    };
  }

  /** Its failure is noted on the trial, and changes no outcome. */
  private async cleanUp(runId: string): Promise<void> {
    const { drive, subject, input } = this;
    const command = subject.markdown?.cleanup;
    if (!command) return;
    const run = await finishChildRun(
      drive,
      await this.runOf("cleanupRunId", () => cleanupRun(subject, command, input, runId)),
    );
    const failure = await readRunFailure(drive.platform.db, run);
    if (failure)
      await this.save({ cleanupProblem: storableText(excerpt(failure.message, CLEANUP_PROBLEM_LENGTH)) });
    await closeIfPaused(drive, run);
  }

  private async askModel(): Promise<void> {
    const draft = await opinionRun(this.drive.platform.db, this.subject, this.trial);
    await this.save(await awaitOpinion(this.drive, await this.runOf("categoryRunId", () => draft)));
  }

  /** The run that a column names, which is started if there is none yet. */
  private async runOf(
    column: "runId" | "judgeRunId" | "verifyRunId" | "categoryRunId" | "cleanupRunId",
    draft: () => RunDraft,
  ): Promise<string> {
    const { trial, drive, subject } = this;
    if (trial[column] !== null) return trial[column];
    const directory = await this.places.directoryOf(trial.index);
    const run =
      column === "categoryRunId"
        ? draft()
        : withArtifacts(draft(), trial, { isKept: column !== "judgeRunId" });
    return (trial[column] = await startChildRun(drive, subject, { draft: run, directory }, (tx, runId) =>
      this.write(tx, { [column]: runId }),
    ).finally(() => drive.platform.signals.send(workTopic(subject.id))));
  }

  private async save(change: Change, also?: (tx: Tx) => Promise<void>): Promise<void> {
    const { platform, lease } = this.drive;
    await lease.write(async (tx) => {
      await this.write(tx, change);
      await also?.(tx);
    });
    Object.assign(this.trial, change);
    platform.signals.send(workTopic(this.subject.id));
  }

  private async write(tx: Tx, change: Change): Promise<void> {
    const { measurementId, index } = this.trial;
    await tx.trial.updateMany({ where: { measurementId, index }, data: change });
    if (change.outcome) await this.counter.add(tx, { ...this.trial, ...change } as CountedTrial);
    else
      await tx.measurement.updateMany({ where: { id: measurementId }, data: { revision: { increment: 1 } } });
  }
}
