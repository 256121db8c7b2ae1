import {
  describeTally,
  isLive,
  NEXT_STATUSES,
  OPEN_CALL_STATUSES,
  type RunStatus,
} from "@/server/core/runs/run-status";
import { OPEN_STEP_STATUSES } from "@/server/core/runs/steps";
import { scriptProblemSchema } from "@/server/core/runs/script-schemas";
import { fromStored } from "@/server/core/stored";
import type { Tx } from "@/server/platform/database";
import type { LifeCycle } from "@/server/work/definition";
import { findRun, RUN_BODY, type RunRow } from "./find-run";
import { isJudgedBySchedule, judgeScheduledRun } from "./judge-scheduled-run";
import { findingCountsOf } from "./read-run";
import { describeMending, writeRunReport } from "./run-report";
import { settingsOf } from "./run-settings";

/** Whatever else ends an attempt was a person's own doing, or waits for one. */
const WAKING_STATUSES: RunStatus[] = ["completed", "partial", "failed"];

export const runLifeCycle: LifeCycle<RunRow> = {
  kind: "run",
  next: NEXT_STATUSES,
  find: findRun,
  job: (run) => ({ id: run.id, kind: "run", host: settingsOf(run).host }),
  title: (run) => run.workflow,

  async update(tx, from, common, { actor, columns }) {
    const [run] = (await tx.run.updateManyAndReturn({
      where: { id: from.id, status: from.status, attempt: from.attempt, deletedAt: null },
      data: { pausedFor: null, ...columns, ...common },
      omit: RUN_BODY,
    })) as RunRow[];
    if (!run) return null;
    const { id: runId, revision, attempt, status, reason } = run;
    await tx.runEvent.createMany({
      data: { runId, revision, attempt, status, reason, actorName: actor?.name },
    });
    if (!isLive(status)) await closeOpenCalls(tx, run);
    await judgeScheduledRun(tx, run);
    return run;
  },

  event(run) {
    if (run.parentId !== null || run.dryRun || isJudgedBySchedule(run)) return null;
    const { agentsTotal: total, agentsAnswered: answered, agentsFailed: failed, agentsReused: reused } = run;
    const agents = { total, answered, failed, reused };
    return {
      summary: run.reason === null ? describeTally(agents) : null,
      data: {
        attempt: run.attempt,
        error: run.errorJson === null ? null : fromStored(scriptProblemSchema, run.errorJson),
        agents,
        findings: findingCountsOf(run),
      },
    };
  },

  report: async (tx, run) => ({
    attempt: run.attempt,
    occasion: run.pausedFor === "answer" ? run.revision : undefined,
    text: [await writeRunReport(tx, run, ""), describeMending(run)].filter(Boolean).join("\n\n"),
    wakes: WAKING_STATUSES.includes(run.status),
  }),
};

/** Once nobody drives a run, none of its calls may read as working. A pause keeps them pending. */
async function closeOpenCalls(tx: Tx, run: RunRow): Promise<void> {
  const closed =
    run.status === "paused" ? { status: "queued" } : { status: "cancelled", endedAt: run.endedAt };
  await tx.agentCall.updateMany({
    where: { runId: run.id, status: { in: OPEN_CALL_STATUSES } },
    data: { ...closed, waitingFor: null, waitingUntil: null, revision: run.revision },
  });
  if (run.status === "paused") return;
  await tx.stepCall.updateMany({
    where: { runId: run.id, status: { in: OPEN_STEP_STATUSES } },
    data: { ...closed, revision: run.revision },
  });
}
