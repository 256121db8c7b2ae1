import fs from "node:fs/promises";
import path from "node:path";
import { git } from "@/server/platform/git";
import { unlessMissing } from "@/server/platform/paths";
import type { WorktreeRecord } from "./worktree-record";

/** As paths from the worktree's folder in .git. */
const STASH = "refs/worktree/stash";
const STASH_LOG = `logs/${STASH}`;

/**
 * Gives a worktree a stash of its own. `agent-bin/git` runs `git stash` in the small repository that is made here,
 * which shares everything with the real one but its refs. What an earlier worktree for the branch had stashed is put back.
 */
export async function prepareOwnStash(record: WorktreeRecord, gitFolder: string): Promise<void> {
  const store = path.join(gitFolder, "own-stash");
  await fs.mkdir(path.join(store, "logs"), { recursive: true });
  const shared = ["objects", "info", "shallow"].map((name) => [name, `../../../${name}`] as const);
  const links = [...shared, ["refs", "../refs/worktree"], ["logs/refs", "../../logs/refs/worktree"]] as const;
  await Promise.all(links.map(([name, target]) => fs.symlink(target, path.join(store, name))));
  const settings = [
    "[core]\nrepositoryformatversion = 1",
    `[extensions]\nobjectformat = ${record.startCommit.length === 64 ? "sha256" : "sha1"}`,
    "[lfs]\nstorage = ../../../lfs",
    "[include]\npath = ../../../config",
  ];
  await fs.writeFile(path.join(store, "config"), `${settings.join("\n")}\n`);

  const kept = await keptEntries(record);
  const newest = kept.at(-1);
  if (!newest) return;
  const stamp = `Muster <muster@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
  const lines = kept.map(({ commit, subject }, index) => {
    const previous = kept[index - 1]?.commit ?? "0".repeat(commit.length);
    return `${previous} ${commit} ${stamp}\t${subject}\n`;
  });
  for (const file of [STASH, STASH_LOG])
    await fs.mkdir(path.dirname(path.join(gitFolder, file)), { recursive: true });
  await fs.writeFile(path.join(gitFolder, STASH_LOG), lines.join(""));
  await fs.writeFile(path.join(gitFolder, STASH), `${newest.commit}\n`);
}

/** Moves what is still stashed to refs that outlast the worktree, and gives a warning if there is any. */
export async function keepOwnStash(record: WorktreeRecord, gitFolder: string): Promise<string[]> {
  const log = (await unlessMissing(fs.readFile(path.join(gitFolder, STASH_LOG), "utf8"))) ?? "";
  const commits = log.match(/(?<=^[0-9a-f]{40,64} )[0-9a-f]{40,64}/gm) ?? [];
  const entries = commits.map((commit, index) => ({ commit, ref: `${keptRefs(record)}/${index + 1}` }));
  const changes = [
    ...entries.map(({ ref, commit }) => `update ${ref} ${commit}\n`),
    ...(await keptEntries(record))
      .filter((kept) => !entries.some(({ ref }) => ref === kept.ref))
      .map(({ ref }) => `delete ${ref}\n`),
  ];
  if (changes.length > 0)
    await git(record.repository, ["update-ref", "--stdin"], { input: changes.join("") });
  return entries.map(
    ({ ref }) => `Changes were left stashed, so they are on no branch. Get them with: git stash apply ${ref}`,
  );
}

function keptRefs({ branch }: WorktreeRecord): string {
  return `refs/muster/stashes/${branch.replaceAll("/", "-")}`;
}

/** Oldest first. */
async function keptEntries(
  record: WorktreeRecord,
): Promise<{ ref: string; commit: string; subject: string }[]> {
  const format = ["--sort=version:refname", "--format=%(refname) %(objectname) %(subject)"];
  const listed = await git(record.repository, ["for-each-ref", ...format, keptRefs(record)]);
  return [...listed.matchAll(/^(\S+) (\w+) (.*)$/gm)].map(([, ref = "", commit = "", subject = ""]) => ({
    ref,
    commit,
    subject,
  }));
}
