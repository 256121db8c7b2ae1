import path from "node:path";
import { onTestFinished } from "vitest";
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

/** A migrated database of its own, with an admin as the actor. */
export async function testContext(variables: Record<string, string> = {}) {
  const platform = await openPlatform(readEnvironment(scrubbedVariables(variables)));
  onTestFinished(() => platform.db.$disconnect());
  return { ...platform, actor: person() };
}
