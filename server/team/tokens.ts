import { z } from "zod";
import { type Actor, hasRole, requirePerson, requireRole, type Role, ROLES } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import { storableText } from "@/server/core/text/text";
import type { Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { Context, Platform } from "@/server/platform/platform";
import { nameSchema } from "./account-schemas";
import { recordAudit } from "./audit";
import { hashBearerSecret, newBearerSecret } from "./bearer-secret";
import { personActor, UNREGISTERED_OWNER } from "./owner";

/** How exact `lastUsedAt` is. Writing it on every request would make each read a write. */
const LAST_USE_STEP_MS = 60_000;

export const newTokenSchema = z.object({ role: z.enum(ROLES), name: nameSchema.optional() });

export interface ListedToken {
  id: string;
  name: string;
  ending: string;
  role: Role;
  holder: string;
  lastUsedAt: string | null;
  createdAt: string;
}

export async function createToken(
  ctx: Context,
  { role, name: chosenName }: z.infer<typeof newTokenSchema>,
): Promise<{ id: string; token: string; role: Role }> {
  requirePerson(ctx.actor, "member", "create a token");
  requireRole(ctx.actor, role, `create a token with the ${role} role`);
  const id = newId("token");
  const name = storableText(chosenName ?? `${role} token`);
  const { secret, hash } = newBearerSecret("muster_");
  await ctx.db.$transaction(async (tx) => {
    await tx.apiToken.create({
      data: { id, hash, ending: secret.slice(-4), name, role, userId: ctx.actor.id },
    });
    const detail = `created the token "${name}" with the ${role} role`;
    await recordAudit(tx, ctx.actor, { action: "token.create", detail, subjectId: id });
  });
  return { id, token: secret, role };
}

/** An admin sees every token, and anyone else their own. */
export async function listTokens({ db, actor }: Context): Promise<ListedToken[]> {
  const [tokens, users] = await Promise.all([
    db.apiToken.findMany({ where: managedBy(actor), orderBy: { createdAt: "desc" } }),
    db.user.findMany({ select: { id: true, name: true } }),
  ]);
  return tokens.map(({ id, name, ending, role, userId, lastUsedAt, createdAt }) => ({
    id,
    name,
    ending,
    role: role as Role,
    holder: (users.find((user) => user.id === userId) ?? UNREGISTERED_OWNER).name,
    lastUsedAt: lastUsedAt?.toISOString() ?? null,
    createdAt: createdAt.toISOString(),
  }));
}

export async function revokeToken({ db, actor }: Context, { id }: { id: string }): Promise<void> {
  requirePerson(actor, "member", "revoke a token");
  await db.$transaction(async (tx) => {
    const token = await tx.apiToken.findFirst({ where: { id, ...managedBy(actor) } });
    if (!token) throw new MusterError("not-found", `There is no token ${id}. It may be revoked already.`);
    await tx.apiToken.deleteMany({ where: { id } });
    const detail = `revoked the token "${token.name}"`;
    await recordAudit(tx, actor, { action: "token.revoke", detail, subjectId: id });
  });
}

/** A token acts for the person who made it, and never with more than the role they have now. */
export async function actorForToken({ db }: Platform, secret: string): Promise<Actor | null> {
  const token = await db.apiToken.findUnique({ where: { hash: hashBearerSecret(secret) } });
  const holder = token && (await findHolder(db, token.userId));
  if (!token || !holder) return null;
  if (Date.now() - (token.lastUsedAt?.getTime() ?? 0) > LAST_USE_STEP_MS) {
    await db.apiToken.updateMany({ where: { id: token.id }, data: { lastUsedAt: new Date() } });
  }
  const role = token.role as Role;
  return {
    ...holder,
    name: `${holder.name} (${token.name})`,
    role: hasRole(holder, role) ? role : holder.role,
  };
}

async function findHolder(tx: Tx, userId: string): Promise<Actor | null> {
  const user = await tx.user.findUnique({ where: { id: userId } });
  if (user) return personActor(user);
  return (await tx.user.count()) === 0 ? UNREGISTERED_OWNER : null;
}

/** The role is checked too, because a lesser token of the same person must not reach their greater ones. */
function managedBy(actor: Actor): { userId?: string; role?: { in: Role[] } } {
  if (hasRole(actor, "admin")) return {};
  return { userId: actor.id, role: { in: ROLES.filter((role) => hasRole(actor, role)) } };
}
