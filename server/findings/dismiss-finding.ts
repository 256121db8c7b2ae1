import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { MAX_REASON_LENGTH, placeOf } from "@/server/core/findings/finding";
import type { Traits } from "@/server/core/findings/match-findings";
import { requirePerson } from "@/server/core/team/actor";
import { storableText } from "@/server/core/text/text";
import type { Context } from "@/server/platform/platform";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { recordAudit } from "@/server/team/audit";
import { readTracked, type Tracked } from "./stored-findings";

export const reasonSchema = z
  .string()
  .trim()
  .min(1, "Give a reason, so that your team knows why.")
  .max(MAX_REASON_LENGTH);

interface FindingOfRun {
  id: string;
  findingId: string;
}

/** Sets a finding aside for every run of its workflow: it no longer counts as new, and fails no gate. */
export async function dismissFinding(ctx: Context, input: FindingOfRun & { reason: string }): Promise<void> {
  requirePerson(ctx.actor, "member", "dismiss a finding");
  const { run, finding } = await findFinding(ctx, input);
  const { file, line, title, anchor } = finding;
  const key = { projectId: run.projectId, workflow: run.workflow, findingId: finding.id };
  const data = {
    reason: storableText(input.reason),
    actorName: ctx.actor.name,
    createdAt: new Date(),
    traitsJson: JSON.stringify({ file, line, title, anchor } satisfies Traits),
  };
  await ctx.db.$transaction(async (tx) => {
    await tx.dismissal.upsert({
      where: { projectId_workflow_findingId: key },
      create: { ...key, ...data },
      update: data,
    });
    const detail = `dismissed a finding of ${run.workflow} at ${placeOf(finding)}: ${data.reason}`;
    await recordAudit(tx, ctx.actor, {
      action: "finding.dismiss",
      detail,
      projectId: run.projectId,
      subjectId: run.id,
    });
  });
}

export async function reopenFinding(ctx: Context, input: FindingOfRun): Promise<void> {
  requirePerson(ctx.actor, "member", "reopen a finding");
  const { run, finding } = await findFinding(ctx, input);
  const { projectId, workflow } = run;
  await ctx.db.$transaction(async (tx) => {
    const { count } = await tx.dismissal.deleteMany({
      where: { projectId, workflow, findingId: finding.id },
    });
    if (count === 0) return;
    const detail = `reopened a finding of ${workflow} at ${placeOf(finding)}`;
    await recordAudit(tx, ctx.actor, { action: "finding.reopen", detail, projectId, subjectId: run.id });
  });
}

async function findFinding(
  ctx: Context,
  { id, findingId }: FindingOfRun,
): Promise<{ run: RunRow; finding: Tracked }> {
  const run = await findRun(ctx.db, id);
  const finding = (await readTracked(ctx, id))?.findings.find((each) => each.id === findingId);
  if (finding) return { run, finding };
  throw new MusterError(
    "not-found",
    `This run has no finding "${findingId}". "muster findings ${id}" lists them.`,
  );
}
