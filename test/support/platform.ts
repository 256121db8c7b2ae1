import fs from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { sqliteFile } from "@/server/platform/database";
import { readEnvironment } from "@/server/platform/environment";
import { openPlatform } from "@/server/platform/platform";
import { scratchFolder } from "./scratch";

/** A fresh home and nothing of this machine's settings, so no test can reach a real model. */
export function scrubbedVariables(extra: Record<string, string> = {}): Record<string, string> {
  const home = scratchFolder();
  return { PATH: process.env.PATH ?? "", HOME: home, MUSTER_HOME: path.join(home, "muster"), ...extra };
}

export function person(role = "admin", name = `Test ${role}`) {
  return { kind: "person", id: name.toLowerCase().replaceAll(" ", "-"), name, role };
}

let migratedSqlite: Buffer | undefined;

/** A migrated database of its own, with an admin as the actor. */
export async function testContext(variables: Record<string, string> = {}) {
  const env = readEnvironment(scrubbedVariables(variables));
  const isNew = !env.databaseUrl && !variables.MUSTER_HOME;
  // Copying the first test's empty database is quicker than migrating each.
  if (isNew && migratedSqlite) {
    fs.mkdirSync(env.home, { mode: 0o700 });
    fs.writeFileSync(sqliteFile(env), migratedSqlite);
  }
  const platform = await openPlatform(env);
  onTestFinished(() => platform.db.$disconnect());
  if (isNew && !migratedSqlite) {
    const copy = path.join(scratchFolder(), "empty.db");
    await platform.db.$executeRaw`VACUUM INTO ${copy}`;
    migratedSqlite = fs.readFileSync(copy);
  }
  return { ...platform, actor: person() };
}
