import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { readEnvironment } from "@/server/platform/environment";
import { installationSecret, seal, unseal } from "@/server/platform/secrets";
import { scrubbedVariables } from "@/test/support/platform";

test("callers that start together agree on one secret, in a private file", async () => {
  const env = readEnvironment(scrubbedVariables());
  const secrets = await Promise.all(Array.from({ length: 8 }, () => installationSecret(env)));

  expect(new Set(secrets).size).toBe(1);
  expect(fs.readdirSync(env.home)).toEqual(["secret.key"]);
  expect(fs.statSync(path.join(env.home, "secret.key")).mode & 0o777).toBe(0o600);
});

test("MUSTER_SECRET takes the file's place, unless it is too short", async () => {
  const secretWith = (MUSTER_SECRET) =>
    installationSecret(readEnvironment(scrubbedVariables({ MUSTER_SECRET })));
  expect(await secretWith("shared-by-all-machines")).toBe("shared-by-all-machines");
  await expect(secretWith("short")).rejects.toThrow("at least 16 characters");
});

test("sealed text opens only unchanged, and with its own secret", () => {
  const sealed = seal("first secret", "clé");
  expect(unseal("first secret", sealed)).toBe("clé");
  expect(seal("first secret", "clé")).not.toBe(sealed);
  expect(unseal("second secret", sealed)).toBeNull();
  expect(unseal("first secret", sealed.slice(0, -2))).toBeNull();
  expect(unseal("first secret", "")).toBeNull();
});
