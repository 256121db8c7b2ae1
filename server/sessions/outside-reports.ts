import { z } from "zod";
import { requireRole } from "@/server/core/team/actor";
import type { OutsideSession } from "@/server/core/sessions/outside-session";
import { DAY_MS } from "@/server/core/time";
import { validate } from "@/server/core/validate";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { fromStored, storedText } from "@/server/core/stored";
import { markAsData } from "./mark-as-data";
import { MAX_UNATTENDED_TURNS } from "./turns";

/** A session that was deleted, or a machine that is gone, never takes its reports. */
const KEPT_MS = 14 * DAY_MS;

export interface DueReport {
  id: string;
  ref: string;
  wakes: boolean;
}

const idSchema = z.object({ id: z.string().max(300) });

const keptSince = (): Date => new Date(Date.now() - KEPT_MS);

export async function keepOutsideReport(
  tx: Tx,
  session: OutsideSession,
  { id, attempt, text, wakes }: { id: string; attempt: number; text: string; wakes: boolean },
): Promise<void> {
  await tx.outsideReport.deleteMany({
    where: { personId: session.personId, createdAt: { lt: keptSince() } },
  });
  // Muster does not see when the person writes there, and resuming is all that an agent can do without them.
  const report = {
    id,
    ...session,
    textJson: JSON.stringify(text),
    wakes: wakes && attempt <= MAX_UNATTENDED_TURNS,
  };
  await tx.outsideReport.upsert({ where: { id }, create: report, update: {} });
}

/** The caller's own, oldest first. */
export async function listDueReports({ db, actor }: Context): Promise<DueReport[]> {
  requireRole(actor, "viewer", "collect reports");
  return db.outsideReport.findMany({
    where: { personId: actor.id, textJson: { not: null }, createdAt: { gte: keptSince() } },
    orderBy: { createdAt: "asc" },
    select: { id: true, ref: true, wakes: true },
  });
}

/** As the session's model is to get it. Null once it has been posted. */
export async function readDueReport(ctx: Context, input: z.input<typeof idSchema>): Promise<string | null> {
  requireRole(ctx.actor, "viewer", "collect reports");
  const where = { ...validate(idSchema, input), personId: ctx.actor.id };
  const report = await ctx.db.outsideReport.findFirst({ where });
  if (!report?.textJson) return null;
  return `${markAsData(fromStored(storedText, report.textJson))}\nIts links are paths on ${await publicUrl(ctx)}`;
}

export async function confirmReport({ db, actor }: Context, input: z.input<typeof idSchema>): Promise<void> {
  requireRole(actor, "viewer", "collect reports");
  const where = { ...validate(idSchema, input), personId: actor.id };
  await db.outsideReport.updateMany({ where, data: { textJson: null } });
}
