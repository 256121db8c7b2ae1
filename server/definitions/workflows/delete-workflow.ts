import fs from "node:fs/promises";
import path from "node:path";
import { errorMessage, MusterError } from "@/server/core/errors";
import { requirePerson } from "@/server/core/team/actor";
import { count } from "@/server/core/text/text";
import { tryGit } from "@/server/platform/git";
import type { Context } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { pinVersion, workflowName } from "./pin-version";
import { changeFiles, type OwnFile, type Place, readOwnFile } from "./project-files";
import { hashText, readIfValid } from "./save-workflow";

/** Deletes one of the project's scripts, if it still has the text that `baseHash` is of. The text stays as a version. */
export async function deleteWorkflow(
  ctx: Context,
  input: { projectId: string; path: string; baseHash: string },
): Promise<OwnFile> {
  requirePerson(ctx.actor, "member", "delete a workflow");
  return changeFiles(ctx, input.projectId, async (place) => {
    const { text, ...own } = await readOwnFile(place, input.path, "Only those can be deleted here.");
    const hash = hashText(text);
    if (hash !== input.baseHash) {
      throw new MusterError(
        "conflict",
        `${own.path} has changed on disk since you opened it, so it was not deleted. Look at it again first.`,
      );
    }
    await refuseIfScheduled(ctx, place, own);
    await refuseIfAtOrigin(place, own);

    const projectId = place.project.id;
    const description = readIfValid(text)?.meta.description ?? "";
    const version = { ...own, description, source: text, hash, format: "script" } as const;
    const subjectId = await pinVersion(ctx.db, projectId, version);
    await fs.rm(path.join(place.directory, own.path)).catch((error: unknown) => {
      throw new MusterError("unavailable", `${own.path} cannot be deleted: ${errorMessage(error)}`);
    });
    const detail = `deleted the workflow ${own.name} in ${own.path}`;
    await recordAudit(ctx.db, ctx.actor, { action: "workflow.delete", detail, projectId, subjectId });
    return own;
  });
}

async function refuseIfScheduled({ db }: Context, { project, files }: Place, own: OwnFile): Promise<void> {
  const isHidden = files.find(({ name }) => name === own.name)?.path !== own.path;
  const where = { projectId: project.id, workflow: workflowName(own.name) };
  const schedules = isHidden ? 0 : await db.schedule.count({ where });
  if (schedules === 0) return;
  throw new MusterError(
    "conflict",
    `${own.name} has ${count(schedules, "schedule")}, which could no longer run. Remove ${schedules === 1 ? "it" : "them"} on the Schedules page first.`,
  );
}

/** Muster never pushes to a project's own branches, so such a file would stay for everyone else, and come back. */
async function refuseIfAtOrigin({ project, directory }: Place, own: OwnFile): Promise<void> {
  if (project.gitUrl === null) return;
  if ((await tryGit(directory, ["cat-file", "-e", `HEAD:${own.path}`])) === null) return;
  throw new MusterError(
    "conflict",
    `${own.path} is committed in ${project.gitUrl}. Delete it in your own checkout, and push that.`,
  );
}
