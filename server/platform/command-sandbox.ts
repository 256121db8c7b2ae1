import { execFile } from "node:child_process";
import fs from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { errorMessage } from "@/server/core/errors";
import type { Grants } from "@/server/core/project-settings";
import { mountArguments } from "./command-sandbox-mounts";
import type { CredentialGrants } from "./credential-stores";
import type { Environment } from "./environment";
import { entryAt, readFolder } from "./paths";

const TEMPORARY_LIFE_MS = 24 * 60 * 60_000;

const APPARMOR_SETTING = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const APPARMOR_REMEDY =
  "AppArmor restricts user namespaces on this machine. To allow them for bubblewrap, run this and restart Muster: sudo apt install apparmor-profiles && sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict";

const READ_ONLY_ROOT = ["--ro-bind", "/", "/"];

/** Comes after every other mount, so that no grant can bring the machine's own /proc back. */
const ISOLATION = [
  ...["--dev", "/dev", "--proc", "/proc"],
  ...["--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--die-with-parent"],
];

/** The home folder is read-only, and these tools refuse to work without a cache. */
const SANDBOX_VARIABLES = {
  TMPDIR: "/tmp",
  npm_config_cache: "/tmp/cache/npm",
  GOCACHE: "/tmp/cache/go",
  UV_CACHE_DIR: "/tmp/cache/uv",
};

export type SandboxGrants = Pick<Grants, "writablePaths" | "network"> &
  CredentialGrants & {
    /** A folder in Muster's data that it may write, although no grant could name it. */
    artifacts?: string;
    /** Folders that it finds empty, by their real paths. None lies in another. */
    hiddenFolders?: string[];
  };

export interface SandboxStatus {
  isActive: boolean;
  /** A sentence or two for the plan card. */
  description: string;
}

type Probe = { program: string } | { obstacle: string };

const probes = new Map<string, Promise<Probe>>();

export async function detectSandbox(env: Environment): Promise<SandboxStatus> {
  const probe = await findSandbox(env);
  if ("obstacle" in probe) {
    const description = `No sandbox: a command can do whatever the user running Muster can. ${probe.obstacle}`;
    return { isActive: false, description };
  }
  return {
    isActive: true,
    description:
      "Sandbox active (bubblewrap): commands write only to their folder, a temporary one and granted paths, and cannot read Muster's data.",
  };
}

/** What goes in front of a program to confine it. Nothing, where there is no sandbox. */
export async function sandboxArguments(
  env: Environment,
  { directory, jobId, grants }: { directory: string; jobId: string; grants: SandboxGrants },
): Promise<string[]> {
  const probe = await findSandbox(env);
  if ("obstacle" in probe) return [];
  const folder = await fs.realpath(directory);
  const temporary = await temporaryFolder(env, jobId);
  return [
    probe.program,
    ...READ_ONLY_ROOT,
    ...(await mountArguments(env, { ...grants, folder, temporary })),
    ...ISOLATION,
    ...(grants.network ? [] : ["--unshare-net"]),
    ...Object.entries(SANDBOX_VARIABLES).flatMap((variable) => ["--setenv", ...variable]),
    ...["--chdir", folder, "--"],
  ];
}

function findSandbox({ variables }: Environment): Promise<Probe> {
  if (variables.MUSTER_SANDBOX?.trim().toLowerCase() === "off") {
    return Promise.resolve({ obstacle: "MUSTER_SANDBOX is off." });
  }
  const searchPath = variables.PATH ?? "";
  const probe = probes.get(searchPath) ?? probeBubblewrap(searchPath);
  probes.set(searchPath, probe);
  return probe;
}

/** Being installed is not enough: containers and some distributions forbid the namespaces that it needs. */
async function probeBubblewrap(searchPath: string): Promise<Probe> {
  if (process.platform !== "linux") return { obstacle: "The sandbox needs Linux." };
  const program = await findBubblewrap(searchPath);
  if (!program) return { obstacle: "Install bubblewrap to get one (apt install bubblewrap)." };
  try {
    await promisify(execFile)(program, [
      ...READ_ONLY_ROOT,
      ...ISOLATION,
      "--unshare-net",
      "/bin/sh",
      "-c",
      ":",
    ]);
    return { program };
  } catch (error) {
    const cause = errorMessage(error).trim().split("\n").at(-1) ?? "";
    return { obstacle: await explainRefusal(cause) };
  }
}

/** Why bubblewrap did not start. `settingFile` says whether AppArmor is the cause, as it is on Ubuntu 24.04. */
export async function explainRefusal(cause: string, settingFile = APPARMOR_SETTING): Promise<string> {
  const refusal = `bubblewrap is installed but cannot start here (${cause}).`;
  const isRestricted = (await fs.readFile(settingFile, "utf8").catch(() => "")).trim() === "1";
  return isRestricted ? `${refusal} ${APPARMOR_REMEDY}` : refusal;
}

/** npm puts a project's own programs first in PATH, and an agent can write those. */
async function findBubblewrap(searchPath: string): Promise<string | null> {
  for (const folder of searchPath.split(path.delimiter)) {
    if (!path.isAbsolute(folder) || folder.includes("node_modules")) continue;
    const program = path.join(folder, "bwrap");
    if (await entryAt(program).catch(() => null)) return program;
  }
  return null;
}

/** The job's own /tmp. It lasts from one command to the next, and goes a day after its last use. */
async function temporaryFolder(env: Environment, jobId: string): Promise<string> {
  const parent = path.join(env.home, "tmp");
  const folder = path.join(parent, `job-${encodeURIComponent(jobId)}`);
  const isNew = (await fs.mkdir(folder, { recursive: true })) !== undefined;
  await fs.utimes(folder, new Date(), new Date());
  if (isNew) await removeUnused(parent);
  return folder;
}

async function removeUnused(parent: string): Promise<void> {
  for (const name of await readFolder(parent)) {
    const folder = path.join(parent, name);
    const entry = name.startsWith("job-") ? await entryAt(folder) : null;
    if (!entry || Date.now() - entry.mtimeMs < TEMPORARY_LIFE_MS) continue;
    // What one job made impossible to remove must not fail another's command.
    await fs.rm(folder, { recursive: true, force: true }).catch(() => undefined);
  }
}
