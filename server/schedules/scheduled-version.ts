import { errorMessage, isMusterError } from "@/server/core/errors";
import { contentHash } from "@/server/core/runs/replay-key";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { draftMeasurement } from "@/server/measurements/propose-measurement";
import { modelRunsOf } from "@/server/measurements/trial-runs";
import { loadMeasured, type MeasuredSource } from "@/server/definitions/workflows/workflow-files";
import { checkCanMeasure } from "@/server/measurements/check-can-measure";
import type { Rows } from "@/server/platform/database";
import { asSystem, type Context, type Platform } from "@/server/platform/platform";
import { latestDirectory } from "@/server/projects/project-directory";
import { fromStored } from "@/server/core/stored";
import { scheduleInputSchema, scheduleSettingsSchema } from "./find-schedule";

/** The workflow as it is now, or why it cannot be measured. */
export type ScheduledVersion = { draft: MeasurementDraft; hash: string } | { problem: string };

/** Covers all that the project's files tell Muster to execute. The code under test is free to change. */
export function fingerprint(draft: MeasurementDraft): string {
  const { text, input, settings } = draft;
  const children = input.children.map((child) => child.sourceJson);
  const servers = modelRunsOf(draft).length > 0 ? settings.run.mcpServers : [];
  return contentHash([text.hash, input.script?.sourceJson, children, servers]);
}

export async function readVersion(platform: Platform, schedule: Rows.Schedule): Promise<ScheduledVersion> {
  const ctx = asSystem(platform);
  try {
    const draft = await draftMeasurement(ctx, {
      projectId: schedule.projectId,
      ...fromStored(scheduleSettingsSchema, schedule.settingsJson),
      ...fromStored(scheduleInputSchema, schedule.inputJson),
    });
    await checkCanMeasure(ctx, draft);
    const settings = { ...draft.settings, run: { ...draft.settings.run, isUnattended: true } };
    return { draft: { ...draft, settings }, hash: fingerprint(draft) };
  } catch (error) {
    if (!isMusterError(error)) platform.log.error({ err: error, schedule: schedule.id }, "A schedule failed");
    return { problem: errorMessage(error) };
  }
}

/** What finds the draft's workflow again. Null when its text came from outside the project and the saved ones. */
export async function locateWorkflow(
  ctx: Context,
  { project, text }: MeasurementDraft,
): Promise<MeasuredSource | null> {
  if (text.path === null) return null;
  const source = { scriptPath: text.path };
  try {
    await loadMeasured(ctx, { project, directory: await latestDirectory(ctx, project) }, source);
    return source;
  } catch (error) {
    if (isMusterError(error)) return null;
    throw error;
  }
}
