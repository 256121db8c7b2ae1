import { createHash } from "node:crypto";
import { z } from "zod";
import type { Tx } from "@/server/platform/database";
import { defineSetting } from "@/server/platform/settings";

export const OIDC_PROVIDER_ID = "oidc";

/** Hashes of addresses and of identities. Without them, a removed member would join again at their next sign-in. */
const removedSetting = defineSetting("removed-members", z.array(z.string()), []);

const hash = (name: string): string => createHash("sha256").update(name).digest("base64url");

/** Call it before the account is deleted. */
export async function rememberRemoval(tx: Tx, { id, email }: { id: string; email: string }): Promise<void> {
  const identities = await tx.signInAccount.findMany({ where: { userId: id, providerId: OIDC_PROVIDER_ID } });
  const names = [email, ...identities.map(({ accountId }) => accountId)];
  await removedSetting.write(tx, [...new Set([...(await removedSetting.read(tx)), ...names.map(hash)])]);
}

export async function wasRemoved(tx: Tx, names: string[]): Promise<boolean> {
  const removed = await removedSetting.read(tx);
  return names.some((name) => removed.includes(hash(name)));
}
