import { createHash, randomBytes } from "node:crypto";

/** The secret of a token or a link. It is shown once, and only its hash is stored. */
export function newBearerSecret(prefix = ""): { secret: string; hash: string } {
  const secret = `${prefix}${randomBytes(24).toString("hex")}`;
  return { secret, hash: hashBearerSecret(secret) };
}

/** 192 random bits cannot be guessed, so they need neither a salt nor a slow hash. */
export function hashBearerSecret(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}
