import { z } from "zod";
import {
  bySeverity,
  type CodeLines,
  codeLinesSchema,
  type Finding,
  type FindingsView,
} from "@/server/core/findings/finding";
import { fromStored } from "@/server/core/stored";
import type { Platform } from "@/server/platform/platform";
import { findRun } from "@/server/runs/find-run";
import { readTracked } from "./stored-findings";

/** A run's findings, with the dismissals as they stand now. Null when its result holds none. */
export async function readRunFindings(
  platform: Platform,
  input: { id: string },
): Promise<FindingsView | null> {
  const { id, projectId, workflow } = await findRun(platform.db, input.id);
  const tracked = await readTracked(platform, id);
  if (!tracked) return null;
  const rows = await platform.db.dismissal.findMany({
    where: { projectId, workflow },
    omit: { traitsJson: true },
  });
  const dismissals = new Map(rows.map((row) => [row.findingId, row]));
  const findings = tracked.findings.map(({ anchor, ...finding }): Finding => {
    const row = finding.state === "fixed" ? undefined : dismissals.get(finding.id);
    if (!row) return { ...finding, dismissal: null };
    const dismissal = { reason: row.reason, by: row.actorName, at: row.createdAt.toISOString() };
    return { ...finding, state: "dismissed", dismissal };
  });
  const shelf = ({ state }: Finding): number => ["dismissed", "fixed"].indexOf(state);
  findings.sort((first, second) => shelf(first) - shelf(second) || bySeverity(first, second));
  const { previousRunId, skipped, folder } = tracked;
  return { findings, previousRunId, skipped, folder };
}

/** The lines around a finding as the run left them. Null when they could not be read. */
export async function readFindingCode(
  { db }: Platform,
  { id, findingId }: { id: string; findingId: string },
): Promise<CodeLines | null> {
  const row = await db.runFindings.findUnique({ where: { runId: id }, select: { codeJson: true } });
  const all = fromStored(z.record(z.string(), codeLinesSchema), row?.codeJson ?? "{}");
  return new Map(Object.entries(all)).get(findingId) ?? null;
}
