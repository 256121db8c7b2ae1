import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { Environment } from "./environment";

/** Any other line of an .npmrc may hold a secret. */
const PLAIN_NPM_SETTING =
  /^\s*((@[\w.-]+:)?registry|prefix|cafile|strict-ssl|ignore-scripts|legacy-peer-deps|save-exact)\s*=[^@#;?]*$/;

/** bubblewrap's arguments that make each store look empty. */
export async function credentialMounts(
  env: Environment,
  stores: string[],
): Promise<{ target: string; args: string[] }[]> {
  return Promise.all(
    stores.map(async (target) => {
      if ((await fs.stat(target)).isDirectory()) return { target, args: ["--tmpfs", target] };
      return { target, args: ["--ro-bind", await standIn(env, await harmlessPart(target)), target] };
    }),
  );
}

/** Without its registry, npm would fetch a company's package names from the public one. */
async function harmlessPart(file: string): Promise<string> {
  if (!file.endsWith("npmrc")) return "";
  const lines = (await fs.readFile(file, "utf8").catch(() => "")).split(/\r?\n/);
  return lines.flatMap((line) => (PLAIN_NPM_SETTING.test(line) ? `${line}\n` : [])).join("");
}

/** A real file, since /dev/null cannot be opened once it is mounted elsewhere, and many programs then give up. */
async function standIn(env: Environment, text: string): Promise<string> {
  const file = path.join(env.home, "tmp", `stand-in-${createHash("sha256").update(text).digest("hex")}`);
  if (!existsSync(file)) await writeFileAtomic(file, text, { fsync: false });
  return file;
}
