import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { agentProgramFolder } from "./command-variables";
import { credentialMounts } from "./credential-mounts";
import { type CredentialGrants, hiddenCredentials } from "./credential-stores";
import type { Environment } from "./environment";
import { entryAt, isInside, unlessMissing } from "./paths";

/** Both hold sockets (Docker, D-Bus, ssh-agent, PostgreSQL) through which a command could act outside. */
const REPLACED = ["/tmp", "/run"];

/** What name lookup, and programs on NixOS, need from /run. */
const KEPT_IN_RUN = ["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver"];

interface Mount {
  target: string;
  args: string[];
}

const writable = (target: string): Mount => ({ target, args: ["--bind-try", target, target] });
const readOnly = (target: string): Mount => ({ target, args: ["--ro-bind-try", target, target] });
const hidden = (target: string): Mount => ({ target, args: ["--tmpfs", target] });

/** bubblewrap's arguments for the file system that a command sees, on top of a read-only root. */
export async function mountArguments(
  env: Environment,
  {
    folder,
    temporary,
    writablePaths,
    artifacts,
    hiddenFolders = [],
    ...grants
  }: CredentialGrants & {
    folder: string;
    temporary: string;
    writablePaths: string[];
    artifacts?: string;
    hiddenFolders?: string[];
  },
): Promise<string[]> {
  const home = await fs.realpath(env.home);
  const granted = await grantedPaths(env, folder, writablePaths);
  const open = [folder, ...granted.filter((target) => !isInside(home, target))];
  const mounts = [
    { target: "/tmp", args: ["--bind", temporary, "/tmp"] },
    hidden("/run"),
    ...(await programMounts(env, [home, ...open])),
    // Muster may be installed in a folder that is hidden here.
    ...(open.some((target) => isInside(target, agentProgramFolder()))
      ? []
      : [readOnly(agentProgramFolder())]),
    ...(await withoutSymlinks(await repositoryMounts(folder))),
    ...open.map(writable),
    ...open.flatMap((target) => foldersBetween(target, home)).map(writable),
    hidden(home),
    ...(artifacts ? [writable(artifacts)] : []),
  ];
  const stores = [...hiddenCredentials(env, grants, folder), ...hiddenFolders].filter(
    (it) => existsSync(it) && isInView(mounts, it),
  );
  mounts.push(
    ...open.flatMap((target) => stores.flatMap((store) => foldersBetween(target, store))).map(writable),
    ...(await credentialMounts(env, stores)),
  );
  // A mount covers those made before it, so the deeper path has to come later. Equal paths keep their order.
  mounts.sort((first, second) => first.target.length - second.target.length);
  return [...mounts.flatMap(({ args }) => args), "--remount-ro", home, "--remount-ro", "/run"];
}

/** False where the deepest mount around it puts something else in its place. */
function isInView(mounts: Mount[], file: string): boolean {
  const around = mounts.filter(({ target }) => isInside(target, file));
  const deepest = around.sort((first, second) => first.target.length - second.target.length).at(-1);
  return !deepest || deepest.args[1] === deepest.args[2];
}

export async function grantedPaths(env: Environment, folder: string, entries: string[]): Promise<string[]> {
  const userHome = env.variables.HOME ?? os.homedir();
  const expand = (entry: string): string => entry.replace(/^~(?=\/|$)/, () => userHome);
  const named = entries.map((entry) => path.resolve(folder, expand(entry)));
  const granted: string[] = [];
  for (const target of named) {
    // What lies in a writable folder needs no mount, and a command could have made it a symlink to anywhere.
    if ([folder, ...named].some((other) => other !== target && isInside(other, target))) continue;
    // A browser profile may not exist before its first use. One that cannot be made is simply not writable.
    await fs.mkdir(target, { recursive: true }).catch(() => undefined);
    const real = await fs.realpath(target).catch(() => null);
    if (real !== null) granted.push(real);
  }
  return granted;
}

/** A command can write inside .git, and a symlink left there would have its target mounted. */
async function withoutSymlinks(mounts: Mount[]): Promise<Mount[]> {
  const real = await Promise.all(mounts.map(({ target }) => fs.realpath(target).catch(() => null)));
  return mounts.filter(({ target }, index) => real[index] === target);
}

/** A mount point cannot be renamed, so mounting these keeps what is hidden from being moved into view. */
function foldersBetween(outer: string, inner: string): string[] {
  const parent = path.dirname(inner);
  return inner !== outer && parent !== outer && isInside(outer, inner)
    ? [parent, ...foldersBetween(outer, parent)]
    : [];
}

/** Keeps what PATH names in the replaced folders, as version managers such as fnm need. */
async function programMounts(env: Environment, mountedElsewhere: string[]): Promise<Mount[]> {
  const isReplaced = (target: string): boolean => REPLACED.some((it) => target.startsWith(`${it}/`));
  const searched = (env.variables.PATH ?? "").split(path.delimiter).filter(isReplaced);
  const mounts: Mount[] = [];
  for (const entry of new Set([...KEPT_IN_RUN, ...searched])) {
    const real = await fs.realpath(entry).catch(() => null);
    if (real === null || mountedElsewhere.some((it) => isInside(it, entry) || isInside(it, real))) continue;
    if (isReplaced(real)) mounts.push(readOnly(real));
    else if (entry.startsWith("/run/") && !mounts.some(({ target }) => isInside(target, entry))) {
      mounts.push({ target: entry, args: ["--symlink", real, entry] });
    }
  }
  return mounts;
}

/** Lets git stage and commit, but not leave hooks or settings that would later run outside the sandbox. */
async function repositoryMounts(folder: string): Promise<Mount[]> {
  const checkout = await checkoutAround(folder);
  if (checkout === null) return [];
  const dotGit = path.join(checkout, ".git");
  const guarded = (store: string, ...more: string[]): Mount[] => [
    writable(store),
    ...["hooks", "config", "modules", ...more].map((name) => readOnly(path.join(store, name))),
  ];
  const entry = await entryAt(dotGit);
  if (entry?.isDirectory()) return [readOnly(checkout), ...guarded(dotGit)];

  const own = entry?.isFile() ? await linkedStore(dotGit) : null;
  if (own === null) return [readOnly(checkout)];
  const main = path.resolve(own.store, "../..");
  const shared = own.isWorktree
    ? guarded(main, "index", "HEAD", "worktrees", "refs/stash", "logs/refs/stash")
    : [];
  // Links that were copied into a worktree can point back into the main checkout.
  if (own.isWorktree && path.basename(main) === ".git") shared.push(readOnly(path.dirname(main)));
  return [readOnly(checkout), readOnly(dotGit), ...shared, ...guarded(own.store, "commondir", "gitdir")];
}

async function checkoutAround(folder: string): Promise<string | null> {
  if (folder === "/" || REPLACED.includes(folder)) return null;
  return (await entryAt(path.join(folder, ".git"))) ? folder : checkoutAround(path.dirname(folder));
}

/** Where a `.git` file points, if that place points back: a command can write such a file itself. */
async function linkedStore(dotGit: string): Promise<{ store: string; isWorktree: boolean } | null> {
  const checkout = path.dirname(dotGit);
  const store = await pathNamedIn(dotGit, /^gitdir: (.+)$/m);
  if (store === null || isInside(checkout, store)) return null;
  if ((await pathNamedIn(path.join(store, "gitdir"), /^(.+)$/m)) === dotGit) {
    return path.basename(path.dirname(store)) === "worktrees" ? { store, isWorktree: true } : null;
  }
  const isSubmodule = (await pathNamedIn(path.join(store, "config"), /^\s*worktree = (.+)$/m)) === checkout;
  return isSubmodule ? { store, isWorktree: false } : null;
}

async function pathNamedIn(file: string, pattern: RegExp): Promise<string | null> {
  const named = (await unlessMissing(fs.readFile(file, "utf8")))?.match(pattern)?.[1];
  return named ? unlessMissing(fs.realpath(path.resolve(path.dirname(file), named))) : null;
}
