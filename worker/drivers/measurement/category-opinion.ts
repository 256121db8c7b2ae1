/** A model's opinion of the failures where the built-in rules are unsure. */
import { parseCategory } from "@/server/core/categories/category";
import { isRecord, parseJson } from "@/server/core/json";
import { recountTrials } from "@/server/measurements/count-trials";
import { type PinnedSubject, readPinnedSubject } from "@/server/measurements/pinned-subject";
import { readToolReports } from "@/server/measurements/read-tool-reports";
import { readObserved } from "@/server/measurements/task-output";
import { categoryRun } from "@/server/measurements/trial-runs";
import type { Rows, Tx } from "@/server/platform/database";
import type { RunDraft } from "@/server/runs/propose-run";
import { workTopic } from "@/server/work/announce";
import {
  closeIfPaused,
  finishChildRun,
  Interruption,
  startChildRun,
  type TrialDrive,
} from "@/worker/drivers/shared/child-runs";
import { excerpt } from "@/worker/drivers/shared/task-result";

const REPORT_LENGTH = 2000;

export async function opinionRun(db: Tx, subject: PinnedSubject, trial: Rows.Trial): Promise<RunDraft> {
  const reports = trial.runId === null ? [] : await readToolReports(db, trial.runId);
  const told = reports.map(({ text }) => `A tool reported: ${excerpt(text, REPORT_LENGTH)}`);
  const reason = trial.verification === "refuted" ? trial.reason : null;
  return categoryRun(subject, trial.index, [...told, trial.output, reason].filter(Boolean).join("\n\n"));
}

/** Waits for that run, and gives what it changes in its trial. Without an answer the rules' category stands. */
export async function awaitOpinion(drive: TrialDrive, runId: string): Promise<Partial<Rows.Trial>> {
  await closeIfPaused(drive, await finishChildRun(drive, runId));
  const answer = parseJson((await readObserved(drive.platform.db, runId))?.output ?? "");
  const category = isRecord(answer) ? parseCategory(String(answer.category)) : null;
  return category ? { category, decidedBy: "model", isUnsure: false } : {};
}

/** For a measurement that a person reopened to ask. Nothing else runs again, not even its Setup Command. */
export async function askAboutUnsure(drive: TrialDrive): Promise<"done" | "more"> {
  const { platform, lease } = drive;
  try {
    for (const measurementId of drive.ids) {
      const subject = await readPinnedSubject(platform.db, measurementId);
      const unsure = { measurementId, isUnsure: true };
      for (const trial of await platform.db.trial.findMany({ where: unsure, orderBy: { index: "asc" } })) {
        const where = { ...unsure, index: trial.index };
        const draft = await opinionRun(platform.db, subject, trial);
        const runId =
          trial.categoryRunId ??
          (await startChildRun(drive, subject, { draft, directory: null }, (tx, categoryRunId) =>
            tx.trial.updateMany({ where, data: { categoryRunId } }),
          ));
        const data = await awaitOpinion(drive, runId);
        await lease.write(async (tx) => {
          await tx.trial.updateMany({ where, data });
          await recountTrials(tx, measurementId);
        });
        platform.signals.send(workTopic(measurementId));
      }
    }
  } catch (error) {
    if (!(error instanceof Interruption)) throw error;
    if (error.why === "leaving") return "more";
  }
  return "done";
}
