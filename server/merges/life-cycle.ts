import type { LifeCycle } from "@/server/work/definition";
import { findMerge, MERGE_BODY, type MergeRow } from "./find-merge";
import { mergeReport } from "./merge-report";
import { describeMergeRow, outcomesOf } from "./read-merge";

export const mergeLifeCycle: LifeCycle<MergeRow> = {
  kind: "merge",
  next: {
    "awaiting-approval": ["running", "declined"],
    running: ["stopping", "stopped", "failed", "partial", "completed"],
    // A Stop can come just after the branch was written.
    stopping: ["stopped", "partial", "completed"],
  },
  find: findMerge,
  job: ({ id, host }) => ({ id, kind: "merge", host }),
  title: ({ workflow }) => `a merge of ${workflow}`,

  async update(tx, from, common, { columns }) {
    const [row] = (await tx.merge.updateManyAndReturn({
      where: { id: from.id, status: from.status },
      data: { activity: null, ...columns, ...common },
      omit: MERGE_BODY,
    })) as MergeRow[];
    return row ?? null;
  },

  event(row) {
    const { runId, branch } = row;
    const { merged, conflicts, rejected } = outcomesOf(row);
    return { summary: branch && `Branch: ${branch}.`, data: { runId, branch, merged, conflicts, rejected } };
  },

  // What a person stopped or declined wakes no agent.
  report: async (tx, row) => ({
    attempt: 1,
    text: mergeReport(await describeMergeRow(tx, row, "")),
    wakes: row.status !== "declined" && row.status !== "stopped",
  }),
};
