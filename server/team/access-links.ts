import { z } from "zod";
import type { AccessLinkKind } from "@/server/core/team/account";
import { requirePerson, requireRole, type Role, ROLES } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { DAY_MS, HOUR_MS } from "@/server/core/time";
import type { Rows, Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { Context, Platform } from "@/server/platform/platform";
import { publicUrl } from "@/server/platform/public-url";
import { emailSchema } from "./account-schemas";
import { recordAudit } from "./audit";
import { hashBearerSecret, newBearerSecret } from "./bearer-secret";
import { findOwner, FIRST_USER_ID } from "./owner";

const LIFETIME_MS: Record<AccessLinkKind, number> = {
  setup: 7 * DAY_MS,
  invitation: 7 * DAY_MS,
  recovery: HOUR_MS,
};

export const invitationSchema = z.object({ role: z.enum(ROLES), email: emailSchema.optional() });

export interface IssuedLink {
  url: string;
  expiresAt: string;
}

export interface LinkTerms {
  kind: AccessLinkKind;
  role: Role;
  email: string | null;
}

export interface ListedInvitation extends LinkTerms {
  id: string;
  expiresAt: string;
}

/** The link that creates the owner, or null once there is one. Links of earlier starts last until then. */
export async function createSetupLink(platform: Platform): Promise<IssuedLink | null> {
  if (await findOwner(platform)) return null;
  const terms = { kind: "setup", role: "admin", email: null } as const;
  return issueLink(platform.db, await publicUrl(platform), FIRST_USER_ID, terms);
}

export async function inviteMember(
  ctx: Context,
  { role, email }: z.infer<typeof invitationSchema>,
): Promise<IssuedLink> {
  requirePerson(ctx.actor, "admin", "invite someone");
  const baseUrl = await publicUrl(ctx);
  return ctx.db.$transaction(async (tx) => {
    if (email !== undefined) await requireUnusedEmail(tx, email);
    const detail = `invited ${email ?? "someone"} with the ${role} role`;
    await recordAudit(tx, ctx.actor, { action: "member.invite", detail });
    return issueLink(tx, baseUrl, ctx.actor.id, { kind: "invitation", role, email: email ?? null });
  });
}

/** A link that sets a new password for `email`, or for the owner. It replaces any earlier one. */
export async function createRecoveryLink(
  ctx: Context,
  input: { email?: string },
): Promise<IssuedLink & { email: string }> {
  requirePerson(ctx.actor, "admin", "reset a password");
  const user = await (input.email === undefined
    ? findOwner(ctx)
    : ctx.db.user.findUnique({ where: { email: input.email } }));
  if (!user) {
    const message =
      input.email === undefined
        ? "There is no account yet. Run `muster serve`, which prints the link that creates the owner."
        : `Nobody has the address ${input.email}. \`muster user list\` shows who has an account.`;
    throw new MusterError("not-found", message);
  }
  const { id, name, email } = user;
  const baseUrl = await publicUrl(ctx);
  return ctx.db.$transaction(async (tx) => {
    await tx.accessLink.deleteMany({ where: { kind: "recovery", email } });
    const detail = `made a password reset link for ${name}`;
    await recordAudit(tx, ctx.actor, { action: "member.recover", detail, subjectId: id });
    const terms = { kind: "recovery", role: user.role as Role, email } as const;
    return { email, ...(await issueLink(tx, baseUrl, ctx.actor.id, terms)) };
  });
}

export async function listInvitations({ db, actor }: Context): Promise<ListedInvitation[]> {
  requireRole(actor, "admin", "see invitations");
  const links = await db.accessLink.findMany({
    where: { kind: "invitation", expiresAt: { gt: new Date() } },
    orderBy: { createdAt: "desc" },
  });
  return links.map((link) => ({ id: link.id, ...termsOf(link), expiresAt: link.expiresAt.toISOString() }));
}

export async function revokeInvitation({ db, actor }: Context, { id }: { id: string }): Promise<void> {
  requirePerson(actor, "admin", "revoke an invitation");
  await db.$transaction(async (tx) => {
    const { count } = await tx.accessLink.deleteMany({ where: { id, kind: "invitation" } });
    if (count === 0) throw new MusterError("not-found", "That invitation has been used or revoked already.");
    await recordAudit(tx, actor, {
      action: "member.uninvite",
      detail: "revoked an invitation",
      subjectId: id,
    });
  });
}

/** Null for a link that is unknown, used or expired. */
export async function findLink(tx: Tx, secret: string): Promise<LinkTerms | null> {
  const link = await tx.accessLink.findFirst({
    where: { hash: hashBearerSecret(secret), expiresAt: { gt: new Date() } },
  });
  return link && termsOf(link);
}

export async function requireUnusedEmail(tx: Tx, email: string): Promise<void> {
  if (!(await tx.user.findUnique({ where: { email } }))) return;
  throw new MusterError("conflict", `${email} already has an account, and can sign in with it.`);
}

function termsOf({ kind, role, email }: Rows.AccessLink): LinkTerms {
  return { kind: kind as AccessLinkKind, role: role as Role, email };
}

async function issueLink(
  tx: Tx,
  baseUrl: string,
  createdById: string,
  terms: LinkTerms,
): Promise<IssuedLink> {
  const { secret, hash } = newBearerSecret();
  const expiresAt = new Date(Date.now() + LIFETIME_MS[terms.kind]);
  await tx.accessLink.createMany({ data: { id: newId("link"), hash, createdById, expiresAt, ...terms } });
  return { url: `${baseUrl}/join/${secret}`, expiresAt: expiresAt.toISOString() };
}
