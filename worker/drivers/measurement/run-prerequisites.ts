/** Runs what a workflow requires, once, before its Setup Command. A failure here is no trial of the workflow. */
import { MusterError } from "@/server/core/errors";
import { verdictOf } from "@/server/core/measurements/grades";
import { fromStored, storedTexts } from "@/server/core/stored";
import { truncate } from "@/server/core/text/text";
import { newMarker } from "@/server/definitions/workflow-md/placeholders";
import { findMeasurement, type Prerequisite } from "@/server/measurements/find-measurement";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import { requiredDraft } from "@/server/measurements/prerequisites";
import { readObserved } from "@/server/measurements/task-output";
import { commandRun, taskRun, trialInput } from "@/server/measurements/trial-runs";
import type { RunDraft } from "@/server/runs/propose-run";
import {
  closeIfPaused,
  finishChildRun,
  startChildRun,
  type TrialDrive,
} from "@/worker/drivers/shared/child-runs";
import { throwIfModelIsOut } from "@/worker/drivers/shared/model-outage";
import { excerpt } from "@/worker/drivers/shared/task-result";
import { readRunFailure } from "./task-ending";
import { gradeTrial } from "./trial-grader";
import type { TrialPlaces } from "./trial-places";

const QUOTED_LENGTH = 1500;
const LABEL = "Prerequisite";

/** Throws when one fails. It can be repeated: what has run is read, and not run again. */
export async function runPrerequisites(
  drive: TrialDrive,
  subject: PinnedSubject,
  places: TrialPlaces,
): Promise<void> {
  const { prerequisites = [] } = subject.input;
  if (prerequisites.length === 0) return;
  const { requiredJson } = await findMeasurement(drive.platform.db, subject.id);
  const steps = new PrerequisiteSteps(
    drive,
    subject,
    places,
    requiredJson ? fromStored(storedTexts, requiredJson) : {},
  );
  for (const [position, prerequisite] of prerequisites.entries()) {
    const failure = await steps.carryOut(String(position), prerequisite);
    if (failure === null) continue;
    const name =
      prerequisite.kind === "workflow"
        ? prerequisite.name
        : prerequisite.kind === "shell"
          ? prerequisite.command
          : "prompt";
    throw new MusterError(
      "invalid-workflow",
      `The prerequisite "${truncate(name, 100)}" failed, so no trial ran. ${excerpt(failure, QUOTED_LENGTH)}`,
    );
  }
}

class PrerequisiteSteps {
  /** `started` has the id of each step's run, and the marker that they share. */
  constructor(
    private readonly drive: TrialDrive,
    private readonly subject: PinnedSubject,
    private readonly places: TrialPlaces,
    private readonly started: Partial<Record<string, string>>,
  ) {}

  /** Gives why it failed, or null. */
  async carryOut(key: string, prerequisite: Prerequisite): Promise<string | null> {
    const marker = (this.started.marker ??= newMarker());
    if (prerequisite.kind === "note") return null;
    if (prerequisite.kind !== "workflow")
      return this.finish(key, () => commandRun(this.subject, LABEL, prerequisite, marker));

    const required = requiredDraft(this.subject, prerequisite);
    const { markdown } = required;
    const setup = markdown?.setup;
    const input = trialInput(required, { index: 1, marker });
    const failure =
      (setup ? await this.finish(`${key} setup`, () => commandRun(required, LABEL, setup, marker)) : null) ??
      (await this.finish(key, () => taskRun(required, input)));
    if (failure !== null || !markdown) return failure;

    const runId = this.started[key] ?? "";
    const observed = await readObserved(this.drive.platform.db, runId);
    if (!observed) return "Its run was deleted.";
    const trial = { measurementId: required.id, index: 0, runId, gradesJson: null, changesJson: null };
    const runOf = (step: string, draft: () => RunDraft): Promise<string> =>
      this.runOf(`${key} ${step}`, draft);
    const { grades } = await gradeTrial(
      { drive: this.drive, subject: required, trial, input, runOf },
      markdown,
      observed,
    );
    const { verification, reason } = verdictOf(grades);
    return verification === "confirmed" ? null : reason;
  }

  private async finish(step: string, draft: () => RunDraft): Promise<string | null> {
    const run = await finishChildRun(this.drive, await this.runOf(step, draft));
    throwIfModelIsOut(run);
    const failure = await readRunFailure(this.drive.platform.db, run);
    await closeIfPaused(this.drive, run);
    return failure?.message ?? null;
  }

  private async runOf(step: string, draft: () => RunDraft): Promise<string> {
    const { drive, subject, started } = this;
    const directory = await this.places.directoryOf();
    return (started[step] ??= await startChildRun(
      drive,
      subject,
      { draft: draft(), directory },
      (tx, runId) =>
        tx.measurement.updateMany({
          where: { id: subject.id },
          data: { requiredJson: JSON.stringify({ ...started, [step]: runId }), revision: { increment: 1 } },
        }),
    ));
  }
}
