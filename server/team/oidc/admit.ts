import { MAX_NAME_LENGTH } from "@/server/core/team/account";
import type { SignOnRefusal } from "@/server/core/team/single-sign-on";
import { storableText } from "@/server/core/text/text";
import type { Rows, Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { OidcSettings } from "@/server/platform/oidc-settings";
import { recordAudit } from "@/server/team/audit";
import { lockAdmins } from "@/server/team/members";
import { personActor } from "@/server/team/owner";
import { OIDC_PROVIDER_ID, wasRemoved } from "./removed-members";

/** Whom the identity provider vouches for. */
export interface Identity {
  /** The issuer and the subject, since another issuer may use the same subject for someone else. */
  accountId: string;
  /** Null unless the provider has verified it. */
  email: string | null;
  name: string | undefined;
}

/** Finds, connects or makes an identity's account, or says why not. `signedInId` is whom the browser is signed in as. */
export async function admit(
  tx: Tx,
  settings: OidcSettings,
  { accountId, email, name }: Identity,
  signedInId: string | undefined,
): Promise<SignOnRefusal | null> {
  if ((await lockAdmins(tx)) === 0) return "no-owner";
  const key = { providerId: OIDC_PROVIDER_ID, accountId };
  const known = await tx.signInAccount.findFirst({ where: key, include: { user: true } });
  if (known) return record(tx, known.user, "member.sign-in", "signed in through the identity provider");
  if (email === null) return "unverified";
  const signInAccounts = { create: { id: newId("account"), ...key } };

  const member = await tx.user.findUnique({ where: { email }, include: { signInAccounts: true } });
  if (member) {
    if (member.signInAccounts.some((it) => it.accountId.startsWith(`${settings.issuer} `))) return "taken";
    // Muster never verified this address, so an equal one does not show that the two are one person.
    if (member.id !== signedInId) return "needs-password";
    await tx.user.update({ where: { id: member.id }, data: { signInAccounts } });
    return record(tx, member, "member.connect", "connected their account to the identity provider");
  }

  const invited = { kind: "invitation", email, expiresAt: { gt: new Date() } };
  const invitation = await tx.accessLink.findFirst({ where: invited, orderBy: { createdAt: "desc" } });
  if (invitation) await tx.accessLink.deleteMany({ where: invited });
  else if (await wasRemoved(tx, [email, accountId])) return "removed";
  else if (!settings.domains.some((it) => it === "*" || email.endsWith(`@${it}`))) return "not-allowed";
  const role = invitation?.role ?? settings.role;
  const shownName = storableText(name?.trim() || email, MAX_NAME_LENGTH);
  const user = await tx.user.create({
    data: { id: newId("user"), name: shownName, email, emailVerified: true, role, signInAccounts },
  });
  return record(tx, user, "member.join", `joined through the identity provider with the ${role} role`);
}

async function record(tx: Tx, user: Rows.User, action: `member.${string}`, detail: string): Promise<null> {
  await recordAudit(tx, personActor(user), { action, detail, subjectId: user.id });
  return null;
}
