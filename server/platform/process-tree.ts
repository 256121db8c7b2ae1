import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import { Socket } from "node:net";
import path from "node:path";
import type { Environment, Variables } from "./environment";
import { readFolder } from "./paths";
import { guardTree, releaseTree } from "./process-guard";
import { endTree, hasSurvivors, startTickOf, TAG_VARIABLE } from "./process-table.mjs";

const BASH = ["/bin/bash", "/usr/bin/bash", "/usr/local/bin/bash"].find((file) => existsSync(file));
export const SHELL = BASH ?? "/bin/sh";

/**
 * Node's pipes are sockets, on which `> /dev/stderr` fails. These relays give the program real pipes. They ignore
 * SIGTERM from birth, so that they pass on the last output.
 */
const RELAYS = "trap '' TERM; exec 1> >(exec /bin/cat) 2> >(exec /bin/cat >&2); trap - TERM";
const LAUNCHER = `ulimit -S -x "$${TAG_VARIABLE}" 2>/dev/null; exec "$@"`;

const LEFT_POLL_MS = 1000;

export interface ProcessTreeOptions {
  /** The program and its arguments. */
  argv: string[];
  directory: string;
  /** Its whole environment. */
  variables: Variables;
  jobId: string;
}

export interface ProcessTree {
  child: ChildProcessWithoutNullStreams;
  /** Settles when the first process exits, with null if a signal ended it. Others may still be running. */
  exitCode: Promise<number | null>;
  /** Resolves when every process of the tree is gone. Must be called, even after the first one has exited. */
  end(): Promise<void>;
  /**
   * Stands in for `end` once the first process has exited, if it gives true: the others then go on until
   * `endProcessTrees` or this process's exit. False means that there are no others.
   */
  leaveRunning(): boolean;
}

/** Starts a program that cannot outlive this process, nor can anything that it starts. */
export async function startProcessTree(env: Environment, options: ProcessTreeOptions): Promise<ProcessTree> {
  // Random, so that unlike a process id it never comes to mean another process.
  const tag = String(randomInt(10 ** 14, 2 * 10 ** 14));
  const record = path.join(recordFolder(env), `${recordPrefix(options.jobId)}${tag}`);
  await fs.mkdir(recordFolder(env), { recursive: true });
  await fs.writeFile(record, "");

  const release = async (): Promise<void> => {
    await releaseTree(tag);
    await fs.rm(record, { force: true });
  };

  try {
    await guardTree({ record, tag });
    const child = launch(options, tag);
    const sinceTick = startTickOf(child.pid ?? 0);
    const exitCode = new Promise<number | null>((resolve) => child.once("exit", resolve));
    await once(child, "spawn");
    // Without the group, the tag still finds the tree.
    await guardTree({ record, tag, group: child.pid, sinceTick }).catch(() => undefined);
    let ended: Promise<void> | undefined;
    const leaveRunning = (): boolean => {
      if (!hasSurvivors(tag, child.pid, sinceTick)) return false;
      for (const pipe of child.stdio) if (pipe instanceof Socket) pipe.unref();
      // Any process may end the tree, and only this one can tell its guard.
      const watch = setInterval(() => {
        if (existsSync(record)) return;
        clearInterval(watch);
        void releaseTree(tag);
      }, LEFT_POLL_MS).unref();
      return true;
    };
    return {
      child,
      exitCode,
      leaveRunning,
      end: () => (ended ??= endTree(tag, child.pid, sinceTick).then(release)),
    };
  } catch (error) {
    await release();
    throw error;
  }
}

/** Ends the trees that any process on this machine started for the job. */
export async function endProcessTrees(env: Environment, jobId: string): Promise<void> {
  const prefix = recordPrefix(jobId);
  const records = (await readFolder(recordFolder(env))).filter((name) => name.startsWith(prefix));
  await Promise.all(
    records.map(async (name) => {
      const tag = name.slice(prefix.length);
      if (/^\d{15}$/.test(tag)) await endTree(tag);
      await fs.rm(path.join(recordFolder(env), name), { force: true });
    }),
  );
}

/** Whether the job has a tree on this machine that nobody has ended. */
export async function hasProcessTrees(env: Environment, jobId: string): Promise<boolean> {
  return (await readFolder(recordFolder(env))).some((name) => name.startsWith(recordPrefix(jobId)));
}

function launch(options: ProcessTreeOptions, tag: string): ChildProcessWithoutNullStreams {
  // Given a socket as its input, bash believes that ssh started it and reads the user's .bashrc.
  const script = BASH ? ["--norc", "-c", `${RELAYS}; ${LAUNCHER}`] : ["-c", LAUNCHER];
  return spawn(SHELL, [...script, "sh", ...options.argv], {
    cwd: options.directory,
    env: { ...options.variables, [TAG_VARIABLE]: tag } as Variables as NodeJS.ProcessEnv,
    detached: true,
  });
}

function recordFolder(env: Environment): string {
  return path.join(env.home, "commands");
}

function recordPrefix(jobId: string): string {
  return `${encodeURIComponent(jobId)}@`;
}
