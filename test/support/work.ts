import { apiRouter } from "@/server/api/router";
import type { WorkKind } from "@/server/core/work/work-kind";
import { proposeMeasurement } from "@/server/measurements/propose-measurement";
import { proposeMerge } from "@/server/merges/propose-merge";
import { proposeOptimization } from "@/server/optimizations/propose-optimization";
import { proposeRun } from "@/server/runs/propose-run";
import { findOrCreateSession } from "@/server/sessions/manage-session";
import { readEntries } from "@/server/sessions/session-store";
import { driveToEnd } from "@/worker/drivers/drive-job";
import { workflowMd } from "./measurements";
import { storeRunWithBranches } from "./merges";
import { person } from "./platform";
import { script, setUpRuns } from "./runs";

const ONE_TRIAL = { workflow: { markdown: workflowMd("true"), path: "workflow.md" }, runs: 1 };

/** The least work of each kind that completes. */
const PROPOSALS: Record<WorkKind, (ctx, proposal) => Promise<{ id: string; status: string }>> = {
  run: (ctx, proposal) => proposeRun(ctx, { workflow: { script: script("return 1") }, ...proposal }),
  measurement: (ctx, proposal) => proposeMeasurement(ctx, { ...ONE_TRIAL, ...proposal }),
  optimization: (ctx, proposal) =>
    proposeOptimization(ctx, { ...ONE_TRIAL, baselineOnly: true, ...proposal }),
  merge: (ctx, proposal) => proposeMerge(ctx, { resolve: true, ...proposal }),
};

export const TEAMMATE = person("member", "Teammate");

/** A project with a session and no worker, with shorthands that are the same for every kind. */
export async function setUpWork(kind: WorkKind, options: Parameters<typeof setUpRuns>[0] = {}) {
  const runs = await setUpRuns({ ...options, worker: false });
  const { ctx, project, model } = runs;
  const subject = kind === "merge" && { runId: await storeRunWithBranches(runs, { one: { "a.txt": "a" } }) };
  const projectId = project.id;
  const { id: sessionId } = await findOrCreateSession(ctx, ctx.db, { projectId }, "Hello");
  const as = (actor: object) => apiRouter.createCaller({ ...ctx, actor })[`${kind}s`];
  const never = new AbortController().signal;
  return {
    ...{ ctx, model, projectId, sessionId, as, api: as(ctx.actor) },
    propose: (proposal: object = {}) =>
      PROPOSALS[kind](ctx, { projectId, sessionId, ...subject, ...proposal }),
    drive: (id: string) =>
      driveToEnd(ctx, id, { durationMs: null, drain: never, halt: never, isForeground: true }),
    reports: async (id: string) =>
      (await readEntries(ctx.db, { sessionId })).filter((e) => e.type === "report" && e.subjectId === id),
    /** Each entry of the audit trail about it, as "<action> by <name>". */
    audited: async (subjectId: string) =>
      (await ctx.db.auditEntry.findMany({ where: { subjectId } }))
        .map((e) => `${e.action} by ${e.actorName}`)
        .sort(),
  };
}
