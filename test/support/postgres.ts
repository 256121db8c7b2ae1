import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";
import { describe } from "vitest";
import { connectDatabase } from "@/server/platform/database";
import { readEnvironment } from "@/server/platform/environment";
import { migrate } from "@/server/platform/migrations";

const programs = findPrograms();

export const hasPostgres = programs !== undefined;
export const NEEDS_POSTGRES = "needs PostgreSQL: apt install postgresql, or brew install postgresql";

/** Debian and Homebrew keep the server off the PATH, in a folder for each version. */
function findPrograms() {
  const versioned = ["/usr/lib/postgresql", "/opt/homebrew/opt", "/usr/local/opt"]
    .filter((parent) => fs.existsSync(parent))
    .flatMap((parent) => fs.readdirSync(parent).map((name) => path.join(parent, name, "bin")));
  const folders = [...(process.env.PATH ?? "").split(path.delimiter), ...versioned.reverse()];
  return folders.find((folder) => ["initdb", "postgres"].every((n) => fs.existsSync(path.join(folder, n))));
}

/** PostgreSQL refuses to run as root. */
function serverAccount() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/** A throwaway server. It listens on a socket in its own folder, so a restart cannot lose its port. */
export async function startPostgres() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-pg-"));
  const account = serverAccount();
  if (account) fs.chownSync(folder, account.uid, account.gid);
  const options = { ...account, cwd: folder, env: { LC_ALL: "C" } };
  const initdb = ["-D", "data", "-U", "muster", "-A", "trust", "-E", "UTF8", "--no-sync"];
  await promisify(execFile)(path.join(programs, "initdb"), initdb, options);

  const urlOf = (name: string) => `postgresql://muster@localhost/${name}?host=${encodeURIComponent(folder)}`;
  const administer = async (sql: string) => {
    const client = new pg.Client(urlOf("postgres"));
    await client.connect();
    await client.query(sql).finally(() => client.end());
  };

  let server;
  let exited;
  const start = async () => {
    const settings = ["listen_addresses=", "fsync=off", "full_page_writes=off", "max_connections=200"];
    const args = ["-D", "data", "-k", folder, ...settings.flatMap((setting) => ["-c", setting])];
    server = spawn(path.join(programs, "postgres"), args, { ...options, stdio: "ignore" });
    exited = once(server, "exit");
    while (
      await administer("SELECT 1").then(
        () => false,
        () => true,
      )
    ) {
      if (server.exitCode !== null) throw new Error(`PostgreSQL exited with status ${server.exitCode}.`);
      await sleep(50);
    }
  };
  /** As in a crash: every connection is cut, and the next start recovers from the log. */
  const stop = async () => {
    server.kill("SIGQUIT");
    await exited;
  };
  await start();

  let databases = 0;
  return {
    start,
    stop,
    restart: () => stop().then(start),
    remove: () => stop().then(() => fs.rmSync(folder, { recursive: true, force: true })),
    /** Keeps it for as long as this process lives, however that ends. */
    removeAtExit() {
      const script = 'read -r _; kill -QUIT "$0"; sleep 1; rm -rf "$1"';
      const guard = spawn("sh", ["-c", script, String(server.pid), folder], {
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      });
      for (const handle of [server, guard, guard.stdin]) handle.unref();
    },
    /** The settings for a fresh database, which is a copy of `template`. */
    databaseVariables: async (template = "template0") => {
      const name = `muster_${++databases}`;
      await administer(`CREATE DATABASE ${name} TEMPLATE ${template}`);
      return { MUSTER_DATABASE_URL: urlOf(name) };
    },
  };
}

/** One server and one migration for all the files that a test process runs. */
async function startSharedServer() {
  const server = await startPostgres();
  server.removeAtExit();
  const variables = await server.databaseVariables();
  const db = await connectDatabase(readEnvironment(variables));
  await migrate(db, null).finally(() => db.$disconnect());
  const migrated = new URL(variables.MUSTER_DATABASE_URL).pathname.slice(1);
  return (empty: boolean) => server.databaseVariables(empty ? undefined : migrated);
}

let shared: ReturnType<typeof startSharedServer> | undefined;

type Suite = (databaseVariables: (options?: { empty: boolean }) => Promise<Record<string, string>>) => void;

/** Each call of `databaseVariables` gives a fresh database. It has its tables, unless it is to be `empty`. */
export function describeOnPostgres(title: string, suite: Suite) {
  describe.skipIf(!hasPostgres)(`${title} on PostgreSQL${hasPostgres ? "" : ` (${NEEDS_POSTGRES})`}`, () => {
    suite(async ({ empty } = { empty: false }) => (await (shared ??= startSharedServer()))(empty));
  });
}

/**
 *     describeOnEachDatabase("a run", (databaseVariables) => {
 *       it("ends", async () => {
 *         const runs = await setUpRuns({ variables: await databaseVariables() });
 */
export function describeOnEachDatabase(title: string, suite: Suite) {
  describe(`${title} on SQLite`, () => suite(async () => ({})));
  describeOnPostgres(title, suite);
}
