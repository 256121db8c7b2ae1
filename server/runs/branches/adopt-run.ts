import { type Adoption, type ChangeChoice, changeChoiceSchema } from "@/server/core/runs/change-view";
import { requirePerson } from "@/server/core/team/actor";
import { validate } from "@/server/core/validate";
import type { Context } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { findRun } from "@/server/runs/find-run";
import { runLifeCycle } from "@/server/runs/life-cycle";
import { auditWork } from "@/server/work/audit";
import { applyChange, treeOf } from "./apply-change";
import { baseOfRun, chooseChanges, readBranches } from "./find-changes";
import { checkHasFolder, mergeIntoFiles } from "./merge-into-files";

/** Puts a run's changes into the project's files, uncommitted. One that conflicts with an earlier one is left out. */
export async function adoptRun(ctx: Context, input: ChangeChoice & { id: string }): Promise<Adoption> {
  const { db, actor } = ctx;
  requirePerson(actor, "member", "adopt a run's changes");
  const run = await findRun(db, input.id);
  const project = await findProject(db, run.projectId);
  checkHasFolder(project, `Make one branch with "muster merge ${run.id}", or download its patch.`);
  const branches = await readBranches(ctx, project);
  const { repository } = branches;
  const changes = await chooseChanges(db, run, branches, validate(changeChoiceSchema, input));

  const from = baseOfRun(run);
  const adoption: Adoption = { changedFiles: [], merged: [], conflicts: [], unavailable: [] };
  let to = await treeOf(repository, from);
  for (const { label, base, commit, leftOut } of changes) {
    if (leftOut?.outcome === "unavailable") adoption.unavailable.push(label);
    if (leftOut || commit === null) continue;
    const { tree, conflict } = await applyChange(repository, to, { base, commit });
    adoption[conflict ? "conflicts" : "merged"].push(label);
    if (!conflict) to = tree;
  }
  adoption.changedFiles = await mergeIntoFiles(ctx.env, repository, {
    ...{ from, to, what: "the run's changes" },
    remedy: `Commit or stash your work first, or make a branch with "muster merge ${run.id}".`,
  });
  await db.$transaction((tx) =>
    auditWork(tx, runLifeCycle, run, { actor, verb: "adopt", didWhat: "adopted the changes of" }),
  );
  return adoption;
}
