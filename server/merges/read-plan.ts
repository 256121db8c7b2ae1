import { isMusterError } from "@/server/core/errors";
import type { MergePlan } from "@/server/core/merges/merge-view";
import type { RunOptions } from "@/server/core/runs/run-options";
import { loadModelCatalog } from "@/server/models/catalog";
import { detectSandbox } from "@/server/platform/command-sandbox";
import type { Context } from "@/server/platform/platform";
import { findProject, type Project } from "@/server/projects/project";
import { runModel } from "@/server/runs/call-model";
import { checkCanStart } from "@/server/runs/check-can-start";
import { settingsOf } from "@/server/runs/run-settings";
import { needsSecondApprover } from "@/server/work/approver";
import { capWarnings } from "@/server/spend/daily-cap";
import { findMerge, requestOf } from "./find-merge";
import { type MergeChoices, resolverAccess, resolverRun, withChoices } from "./merge-runs";

const RUNS_UNREAD = "The check runs the agents' changes, whether or not anyone has read them.";

/** Refuses a resolver that could not call its model. */
export function checkCanResolve(ctx: Context, project: Project, choices: MergeChoices): Promise<void> {
  return checkCanStart(ctx, resolverRun(project, choices, "Resolver", "Resolve it."));
}

/** The plan of a merge, as it would be with `options`. Nothing is stored. */
export async function readMergePlan(
  ctx: Context,
  input: { id: string; options?: RunOptions },
): Promise<MergePlan> {
  const row = await findMerge(ctx.db, input.id);
  const { check, resolve } = requestOf(row);
  const project = await findProject(ctx.db, row.projectId);
  const choices = withChoices(row, input.options ?? {});
  const settings = settingsOf(choices);
  const { runtime, grants, worktree } = settings;
  const models = await loadModelCatalog(ctx);
  const { model } = runModel(models, settings);
  const isUnpriced = resolve && runtime === "builtin" && model !== null && !models.isPriced(model);
  const payers = { projectId: project.id, personId: row.proposerId };
  const warnings = [
    check !== null && RUNS_UNREAD,
    isUnpriced && `${model} has no price, so the cap cannot bind it.`,
    ...(resolve ? await capWarnings(ctx.db, payers, "no conflict can be resolved") : []),
  ];
  return {
    ...{ runtime, grants, worktree, maxCostUsd: choices.maxCostUsd },
    resolver: resolve ? { model, access: resolverAccess(settings) } : null,
    sandbox: (await detectSandbox(ctx.env)).description,
    warnings: warnings.filter((warning) => warning !== false),
    blocker: resolve ? await checkCanResolve(ctx, project, choices).then(() => null, toBlocker) : null,
    needsSecondApprover: needsSecondApprover(ctx.actor, project, row),
  };
}

function toBlocker(error: unknown): string {
  if (isMusterError(error)) return error.message;
  throw error;
}
