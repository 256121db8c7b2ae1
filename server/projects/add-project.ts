import fs from "node:fs/promises";
import path from "node:path";
import { requirePerson } from "@/server/core/team/actor";
import { MusterError, systemCode } from "@/server/core/errors";
import { storableText } from "@/server/core/text/text";
import { gitRoot } from "@/server/platform/git";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { recordAudit } from "@/server/team/audit";
import { cloneProject } from "./clone";
import { type Project, toProject } from "./project";
import { personalDirectory } from "./project-directory";

const GIT_URL = /^((https?|ssh|git|file):\/\/|[\w.-]+@[\w.-]+:)\S+$/;
const UNIQUE_VIOLATION = "P2002";
const FIRST_SETTINGS = JSON.stringify({ grants: { hideCredentials: true } });

type Location = { path: string; host: string } | { gitUrl: string };

/** Adds a folder of this machine, or a git URL. Adding one that is already there gives that project. */
export async function addProject(ctx: Context, input: { location: string; name?: string }): Promise<Project> {
  requirePerson(ctx.actor, "admin", "add a project");
  const location = input.location.trim();
  if (GIT_URL.test(location)) return register(ctx, { gitUrl: withoutPassword(location) }, input.name);
  const folder = await typedFolder(ctx, location, "neither a folder's full path nor a git URL");
  return register(ctx, { path: folder, host: ctx.env.host }, input.name);
}

/** A folder as a person names it. A relative path is refused, since the server's own folder means nothing to them. */
export async function typedFolder(
  ctx: Context,
  text: string,
  refusal = "not a folder's full path",
): Promise<string> {
  const folder = text.trim().replace(/^~(?=$|\/)/, () => personalDirectory(ctx));
  if (path.isAbsolute(folder)) return realFolder(folder);
  throw new MusterError("invalid-input", `"${text}" is ${refusal}. Start a path with / or ~/.`);
}

/** The project of a command: `--project`, else the git root of its folder, else the folder. */
export async function projectForFolder(ctx: Context, folder: string, isExact: boolean): Promise<Project> {
  const real = await realFolder(folder);
  const root = isExact ? real : ((await gitRoot(real)) ?? real);
  return register(ctx, { path: root, host: ctx.env.host });
}

async function realFolder(folder: string): Promise<string> {
  const entry = await fs.stat(folder).catch(() => null);
  if (entry?.isDirectory()) return fs.realpath(folder);
  throw new MusterError("invalid-input", `There is no folder ${folder} on this machine. Check the path.`);
}

function withoutPassword(gitUrl: string): string {
  if (!/^https?:\/\/[^/]*:[^/]*@/.test(gitUrl)) return gitUrl;
  throw new MusterError(
    "invalid-input",
    "Everyone on the team can see a project's URL, so leave the password out. Give git a credential helper or an SSH key instead.",
  );
}

async function register(ctx: Context, location: Location, chosenName?: string): Promise<Project> {
  const existing = await ctx.db.project.findFirst({ where: location });
  if (existing) return toProject(existing);

  const id = newId("project");
  if ("gitUrl" in location) await cloneProject(ctx, id, location.gitUrl);
  const source = "gitUrl" in location ? location.gitUrl : location.path;
  const name = storableText(chosenName?.trim() || path.basename(source, ".git") || "project", 100);
  try {
    const slug = await freeSlug(ctx, name);
    return await ctx.db.$transaction(async (tx) => {
      await recordAudit(tx, ctx.actor, { action: "project.add", detail: `added ${name}`, projectId: id });
      return toProject(
        await tx.project.create({ data: { id, slug, name, settingsJson: FIRST_SETTINGS, ...location } }),
      );
    });
  } catch (error) {
    // Another process took the folder or the slug in the meantime.
    if (systemCode(error) === UNIQUE_VIOLATION) return register(ctx, location, chosenName);
    throw error;
  }
}

async function freeSlug({ db }: Context, name: string): Promise<string> {
  const base =
    name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? "project";
  const similar = await db.project.findMany({
    where: { slug: { startsWith: base } },
    select: { slug: true },
  });
  const taken = new Set(similar.map((project) => project.slug));
  let slug = base;
  for (let suffix = 2; taken.has(slug); suffix++) slug = `${base}-${suffix}`;
  return slug;
}
