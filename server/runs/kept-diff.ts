import { z } from "zod";
import { parseJson } from "@/server/core/json";
import type { Tx } from "@/server/platform/database";
import type { BranchDiff } from "@/server/platform/git";

const lineCount = z.number().nullable();
const diffSchema: z.ZodType<BranchDiff> = z.object({
  patch: z.string(),
  isTruncated: z.boolean(),
  files: z.array(z.object({ path: z.string(), added: lineCount, removed: lineCount })),
});

interface RunBranch {
  runId: string;
  branch: string;
}

export async function storeKeptDiff(tx: Tx, key: RunBranch, diff: BranchDiff): Promise<void> {
  const diffJson = JSON.stringify(diff);
  await tx.keptDiff.upsert({
    where: { runId_branch: key },
    create: { ...key, diffJson },
    update: { diffJson },
  });
}

/** The branch's changes as the run left them. Null for a run from before diffs were kept. */
export async function readKeptDiff(tx: Tx, key: RunBranch): Promise<BranchDiff | null> {
  const row = await tx.keptDiff.findUnique({ where: { runId_branch: key } });
  return row && diffSchema.parse(parseJson(row.diffJson));
}
