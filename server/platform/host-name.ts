import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { z } from "zod";
import { parseJson } from "@/server/core/json";
import type { Database } from "./database";
import type { Environment } from "./environment";
import { entryAt } from "./paths";

const CONTAINER_MARKS = ["/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io"];

const storedSchema = z.object({ name: z.string().min(1), machine: z.string().nullable() });

/**
 * The name under which projects and jobs are tied to this machine. A Mac takes its host name from the network, so
 * the data folder keeps the first one. Another machine that shares or copies the folder goes by its own.
 */
export async function lastingHostName(
  env: Environment,
  db: Database,
  identify = identifyMachine,
): Promise<string> {
  if (env.variables.MUSTER_HOST_NAME) return env.host;
  const file = path.join(env.home, "host.json");
  const stored = storedSchema.safeParse(parseJson(await fs.readFile(file, "utf8").catch(() => ""))).data;
  if (!stored) {
    const first = { name: env.host, machine: await identify() };
    // A full disk must not keep anyone from reading, and the next start tries again.
    await fs.writeFile(file, `${JSON.stringify(first)}\n`).catch(() => undefined);
    return env.host;
  }
  if (stored.name === env.host) return env.host;
  const machine = await identify();
  if (machine !== null && machine === stored.machine) return stored.name;
  // A SQLite database lies in the folder, so its rows go wherever the folder goes.
  const isMoved = !env.databaseUrl && !(await hasOwnWork(db, env.host));
  return isMoved ? stored.name : env.host;
}

async function hasOwnWork(db: Database, host: string): Promise<boolean> {
  const jobs = await db.job.count({ where: { host, state: { not: "idle" } } });
  return jobs + (await db.project.count({ where: { host } })) > 0;
}

/** Null where it is unknown, as in a container, whose id is that of its image or of its host. */
async function identifyMachine(): Promise<string | null> {
  const id = await readMachineId().catch(() => undefined);
  return id ? createHash("sha256").update(`muster ${id}`).digest("hex") : null;
}

async function readMachineId(): Promise<string | undefined> {
  if (process.platform === "darwin") {
    const { stdout } = await promisify(execFile)("/usr/sbin/ioreg", ["-rd1", "-c", "IOPlatformExpertDevice"]);
    return /"IOPlatformUUID" = "(.+)"/.exec(stdout)?.[1];
  }
  const marks = await Promise.all(CONTAINER_MARKS.map(entryAt));
  return marks.some(Boolean) ? undefined : (await fs.readFile("/etc/machine-id", "utf8")).trim();
}
