import { createHash } from "node:crypto";
import { z } from "zod";
import { type Reported, reportedSchema } from "@/server/core/findings/finding";
import { titleKey, type Traits } from "@/server/core/findings/match-findings";
import { listOf, readFindings } from "@/server/core/findings/read-findings";
import { fromStored, opaqueFromStored, storedObject } from "@/server/core/stored";
import type { Platform } from "@/server/platform/platform";
import { readResultJson } from "@/server/runs/read-run";

const trackedSchema = reportedSchema.extend({
  id: z.string(),
  anchor: z.string().nullable(),
  state: z.enum(["new", "open", "fixed"]),
  agent: storedObject({ id: z.string(), label: z.string() }).nullable(),
});
export type Tracked = z.infer<typeof trackedSchema>;

const listSchema = storedObject({
  findings: z.array(trackedSchema),
  skipped: z.number(),
  folder: z.string().default(""),
});
export type TrackedList = z.infer<typeof listSchema> & { previousRunId: string | null };

/** Null when its result holds none. Those of a trial, or of a run from before findings were followed, are all new. */
export async function readTracked(platform: Platform, runId: string): Promise<TrackedList | null> {
  const row = await platform.db.runFindings.findUnique({ where: { runId }, omit: { codeJson: true } });
  if (row) return { ...fromStored(listSchema, row.listJson), previousRunId: row.previousRunId };
  const resultJson = await readResultJson(platform, runId);
  const list = (resultJson === null ? null : listOf(opaqueFromStored(resultJson))) ?? [];
  const ids = new FindingIds([]);
  const findings = readFindings(list).map((reported: Reported): Tracked => {
    const id = ids.next({ ...reported, anchor: null });
    return { ...reported, id, anchor: null, state: "new", agent: null };
  });
  if (findings.length === 0) return null;
  return { findings, skipped: list.length - findings.length, folder: "", previousRunId: null };
}

/** Names findings by their content, so that one which two branches share has the same id on both. */
export class FindingIds {
  private readonly taken: Set<string>;
  private readonly repeats = new Map<string, number>();

  constructor(taken: string[]) {
    this.taken = new Set(taken);
  }

  next({ file, title, anchor }: Traits): string {
    const content = JSON.stringify([file, titleKey(title), anchor]);
    for (let repeat = this.repeats.get(content) ?? 0; ; repeat++) {
      const id = createHash("sha256").update(`${content}${repeat}`).digest("hex").slice(0, 12);
      if (this.taken.has(id)) continue;
      this.taken.add(id);
      this.repeats.set(content, repeat + 1);
      return id;
    }
  }
}
