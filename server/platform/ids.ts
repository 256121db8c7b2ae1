import { randomBytes } from "node:crypto";

const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

/** An id such as `run_8f3k…`. The prefix tells a command which kind of thing it was given. Not a secret. */
export function newId(prefix: string): string {
  return `${prefix}_${Array.from(randomBytes(14), (byte) => ALPHABET.charAt(byte % ALPHABET.length)).join("")}`;
}
