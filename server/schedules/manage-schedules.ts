import { z } from "zod";
import { requirePerson, requireRole } from "@/server/core/team/actor";
import { checkTiming, MAX_CRON_LENGTH, nextFirings } from "@/server/core/schedules/cron";
import { MusterError } from "@/server/core/errors";
import { trialOptionsSchema } from "@/server/core/measurements/measurement-options";
import { SCHEDULED_KINDS, type ScheduleView } from "@/server/core/schedules/schedule-view";
import { validate } from "@/server/core/validate";
import { findBaseline } from "@/server/measurements/baselines";
import { databaseNow, type Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { lockSchedule, type ScheduleRow } from "@/server/work/scheduled/lock-schedule";
import { workflowName } from "@/server/definitions/workflows/pin-version";
import { findSchedule, type ScheduleInput, type ScheduleSettings } from "./find-schedule";
import { runScheduleNow } from "./fire-schedules";
import { findAsking, withdraw } from "./occurrence";
import { readSchedule } from "./read-schedules";
import { draftVersion, type FiringProposal, locateWorkflow, type ReadyVersion } from "./scheduled-version";

const MAX_SCHEDULES = 100;

export const scheduleOptionsSchema = z.object({
  kind: z.enum(SCHEDULED_KINDS).default("measurement"),
  incremental: z.boolean().default(false),
  cron: z.string().max(MAX_CRON_LENGTH),
  timezone: z.string().max(100).default("UTC"),
  /** A changed workflow runs without a new approval. */
  followsLatest: z.boolean().default(false),
});

export type ScheduleProposal = FiringProposal & z.input<typeof scheduleOptionsSchema>;

/** Approves the workflow as it is now, unless the project wants a second approver, who is then asked at once. */
export async function addSchedule(ctx: Context, proposal: ScheduleProposal): Promise<ScheduleView> {
  const { actor, db } = ctx;
  requirePerson(actor, "member", "add a schedule");
  const { kind, followsLatest, ...given } = validate(scheduleOptionsSchema, proposal);
  const timing = checkTiming(given);
  const version = await draftVersion(ctx, kind, proposal);
  const file = await locateWorkflow(ctx, version);
  if (followsLatest) checkCanFollow(version, file !== null);

  const { id: projectId, settings: projectSettings } = version.project;
  const key = { projectId, workflow: workflowName(version.name) };
  // A baseline that is only a file so far becomes a row here, where the drift rule finds it.
  await findBaseline(ctx, key);
  const input: ScheduleInput = { workflow: file ?? proposal.workflow, args: proposal.args };
  const schedule = await db.$transaction(async (tx) => {
    if ((await tx.schedule.count({ where: { projectId } })) >= MAX_SCHEDULES)
      throw new MusterError(
        "too-large",
        `A project has at most ${MAX_SCHEDULES} schedules. Remove one first.`,
      );
    const row = await tx.schedule.create({
      data: {
        ...{ id: newId("schedule"), ...key, ...timing, kind, followsLatest },
        ...{ creatorId: actor.id, creatorName: actor.name },
        nextAt: nextFirings(timing, await databaseNow(tx, ctx.env), 1)[0],
        approvedHash: projectSettings.requireSecondApprover ? null : version.hash,
        settingsJson: JSON.stringify(pinSettings(proposal, version, file !== null)),
        inputJson: JSON.stringify(input),
      },
    });
    await audit(ctx, tx, row, "add", "added");
    return row;
  });
  if (schedule.approvedHash === null) await runScheduleNow(ctx, schedule);
  return readSchedule(ctx, schedule);
}

/** Like a stop, anyone who may run work can do it. Work that is under way goes on. */
export async function pauseSchedule(ctx: Context, { id }: { id: string }): Promise<ScheduleView> {
  requireRole(ctx.actor, "member", "pause a schedule");
  await ctx.db.$transaction(async (tx) => {
    const { count } = await tx.schedule.updateMany({
      where: { id, nextAt: { not: null } },
      data: { nextAt: null },
    });
    if (count === 1) await audit(ctx, tx, await findSchedule(tx, id), "pause", "paused");
  });
  return readSchedule(ctx, { id });
}

/** What was due during the pause is not caught up. */
export async function resumeSchedule(ctx: Context, { id }: { id: string }): Promise<ScheduleView> {
  requirePerson(ctx.actor, "member", "resume a schedule");
  await ctx.db.$transaction(async (tx) => {
    const schedule = await findSchedule(tx, id);
    const [nextAt] = nextFirings(schedule, await databaseNow(tx, ctx.env), 1);
    const { count } = await tx.schedule.updateMany({ where: { id, nextAt: null }, data: { nextAt } });
    if (count === 1) await audit(ctx, tx, schedule, "resume", "resumed");
  });
  return readSchedule(ctx, { id });
}

/** Its measurements and runs are kept, and one that is under way goes on. */
export async function removeSchedule(ctx: Context, { id }: { id: string }): Promise<void> {
  requirePerson(ctx.actor, "member", "remove a schedule");
  await ctx.db.$transaction(async (tx) => {
    const schedule = (await lockSchedule(tx, id)) ?? (await findSchedule(tx, id));
    await withdraw(tx, schedule, await findAsking(tx, schedule), "Its schedule was removed.");
    await tx.schedule.deleteMany({ where: { id } });
    await audit(ctx, tx, schedule, "remove", "removed");
  });
}

function checkCanFollow({ project }: ReadyVersion, hasFile: boolean): void {
  if (project.settings.requireSecondApprover) {
    throw new MusterError(
      "forbidden",
      `${project.name} needs a second approver for each version, so a schedule cannot follow the latest.`,
    );
  }
  if (hasFile) return;
  throw new MusterError(
    "invalid-input",
    "Only a saved workflow or a file of the project has a latest version to follow. Move it into the project.",
  );
}

/** The project's defaults are filled in now, so that changing them later changes nothing that was approved. */
function pinSettings(
  proposal: ScheduleProposal,
  version: ReadyVersion,
  watchesFile: boolean,
): ScheduleSettings {
  const { model, runtime, access } = version.settings;
  const options = {
    ...proposal.options,
    model: model ?? undefined,
    runtime,
    access,
    maxCostUsd: version.maxCostUsd,
  };
  const trials = validate(
    trialOptionsSchema,
    proposal.kind === "run" ? { runs: 1, worktree: proposal.worktree } : proposal,
  );
  const { incremental = false } = proposal;
  return {
    ...trials,
    judgeModel: version.judgeModel ?? trials.judgeModel,
    incremental,
    options,
    watchesFile,
    takesDefaultModels: proposal.options?.model === undefined,
  };
}

function audit(
  { actor }: Context,
  tx: Tx,
  schedule: ScheduleRow,
  verb: string,
  didWhat: string,
): Promise<void> {
  const { id: subjectId, projectId, workflow, cron, timezone } = schedule;
  const detail = `${didWhat} a schedule of ${workflow} (${cron}, ${timezone})`;
  return recordAudit(tx, actor, { action: `schedule.${verb}`, detail, projectId, subjectId });
}
