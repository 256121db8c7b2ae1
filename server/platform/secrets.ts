import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { MusterError, systemCode } from "@/server/core/errors";
import type { Environment } from "./environment";
import { unlessMissing } from "./paths";

const MIN_SECRET_LENGTH = 16;
const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** What signs sessions and encrypts stored keys: MUSTER_SECRET, else a file in the data folder. */
export async function installationSecret(env: Environment): Promise<string> {
  const given = env.variables.MUSTER_SECRET?.trim();
  const file = secretFile(env);
  const secret = given || (await readOrCreate(file)).trim();
  if (secret.length >= MIN_SECRET_LENGTH) return secret;
  throw new MusterError(
    "not-configured",
    `${given ? "MUSTER_SECRET" : file} must hold at least ${MIN_SECRET_LENGTH} characters. Make one with: openssl rand -hex 32`,
  );
}

/** Null where none has been made. */
export async function readSecretFile(env: Environment): Promise<string | null> {
  return (await unlessMissing(fs.readFile(secretFile(env), "utf8")))?.trim() ?? null;
}

function secretFile(env: Environment): string {
  return path.join(env.home, "secret.key");
}

export function seal(secret: string, text: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, sealingKey(secret), nonce);
  const encrypted = Buffer.concat([cipher.update(text, "utf8"), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), encrypted]).toString("base64url");
}

/** Null when `sealed` was made with another secret, or has been changed. */
export function unseal(secret: string, sealed: string): string | null {
  const bytes = Buffer.from(sealed, "base64url");
  try {
    const nonce = bytes.subarray(0, NONCE_BYTES);
    const decipher = createDecipheriv(CIPHER, sealingKey(secret), nonce, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const encrypted = bytes.subarray(NONCE_BYTES + TAG_BYTES);
    return Buffer.concat([decipher.update(encrypted), decipher.final()]).toString("utf8");
  } catch {
    return null;
  }
}

function sealingKey(secret: string): Buffer {
  return Buffer.from(hkdfSync("sha256", secret, "", "muster sealed text", 32));
}

async function readOrCreate(file: string): Promise<string> {
  try {
    return await fs.readFile(file, "utf8");
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
  }
  // A link never replaces a file, so processes that start together all end up with the first one's whole secret.
  const draft = `${file}.${randomBytes(8).toString("hex")}`;
  await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  try {
    await fs.writeFile(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
    await fs.link(draft, file);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  } finally {
    await fs.rm(draft, { force: true });
  }
  return fs.readFile(file, "utf8");
}
