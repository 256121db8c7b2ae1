import fs from "node:fs/promises";
import path from "node:path";
import pino, { type Logger } from "pino";
import { type Actor, SYSTEM_ACTOR } from "@/server/core/team/actor";
import { errorMessage, isMusterError, MusterError } from "@/server/core/errors";
import { connectDatabase, type Database, sqliteFile } from "./database";
import { type Environment, readEnvironment } from "./environment";
import { lastingHostName } from "./host-name";
import { newId } from "./ids";
import { migrate } from "./migrations";
import { Signals } from "./signals";

/** What one process shares among all its work. */
export interface Platform {
  env: Environment;
  db: Database;
  log: Logger;
  signals: Signals;
  /** Names this process in leases. */
  workerId: string;
}

/** What every service takes first: the platform, and who is asking. */
export interface Context extends Platform {
  actor: Actor;
  /** Set by a command that does its own work, so that what it creates is born leased to it. */
  drivesOwnWork?: boolean;
}

export function asSystem(platform: Platform): Context {
  return { ...platform, actor: SYSTEM_ACTOR };
}

export async function openPlatform(env: Environment): Promise<Platform> {
  await createDataFolder(env.home);
  const db = await connectDatabase(env);
  try {
    await migrate(db, env.databaseUrl ? null : sqliteFile(env));
  } catch (error) {
    await db.$disconnect();
    if (isMusterError(error)) throw error;
    const fix = env.databaseUrl
      ? "Check MUSTER_DATABASE_URL and the server"
      : `Check the files in ${env.home}`;
    const cause = errorMessage(error).trim().split("\n").at(-1) ?? "";
    throw new MusterError("unavailable", `The database cannot be opened. ${fix}. ${cause}`);
  }
  const log = pino({ level: env.logLevel ?? "warn" }, process.stderr);
  const host = await lastingHostName(env, db);
  return { env: { ...env, host }, db, log, signals: new Signals(), workerId: newId("worker") };
}

/** The process's own platform. It lives on `globalThis` because Next.js evaluates this module once per bundle. */
export function processPlatform(): Promise<Platform> {
  const shared = globalThis as { musterPlatform?: Promise<Platform> };
  return (shared.musterPlatform ??= openPlatform(readEnvironment()));
}

async function createDataFolder(home: string): Promise<void> {
  try {
    await fs.mkdir(home, { recursive: true, mode: 0o700 });
    // The folder may lie inside a project, whose git must not see it.
    if ((await fs.readdir(home)).length === 0) await fs.writeFile(path.join(home, ".gitignore"), "*\n");
    await fs.access(home, fs.constants.W_OK);
  } catch (error) {
    throw new MusterError(
      "unavailable",
      `The data folder ${home} cannot be written (${errorMessage(error)}). Mend its permissions, or set MUSTER_HOME to another folder.`,
    );
  }
}
