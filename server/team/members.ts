import { requirePerson, type Role } from "@/server/core/team/actor";
import { MusterError } from "@/server/core/errors";
import type { Rows, Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { recordAudit } from "./audit";
import { rememberRemoval } from "./oidc/removed-members";

export interface Member {
  id: string;
  name: string;
  email: string;
  role: Role;
  joinedAt: string;
}

export async function listMembers({ db }: Context): Promise<Member[]> {
  const users = await db.user.findMany({ orderBy: { createdAt: "asc" } });
  return users.map(({ id, name, email, role, createdAt }) => ({
    id,
    name,
    email,
    role: role as Role,
    joinedAt: createdAt.toISOString(),
  }));
}

export async function changeRole(
  { db, actor }: Context,
  { id, role }: { id: string; role: Role },
): Promise<void> {
  requirePerson(actor, "admin", "change a role");
  await db.$transaction(async (tx) => {
    const user = await findMember(tx, id);
    if (user.role === role) return;
    if (role !== "admin") await withdrawAdminRights(tx, user);
    await tx.user.update({ where: { id }, data: { role } });
    const detail = `changed the role of ${user.name} from ${user.role} to ${role}`;
    await recordAudit(tx, actor, { action: "member.role", detail, subjectId: id });
  });
}

/** Also ends their sign-ins, tokens and links. Their runs and audit entries stay. */
export async function removeMember({ db, actor }: Context, { id }: { id: string }): Promise<void> {
  requirePerson(actor, "admin", "remove a member");
  await db.$transaction(async (tx) => {
    const user = await findMember(tx, id);
    await withdrawAdminRights(tx, user);
    await tx.apiToken.deleteMany({ where: { userId: id } });
    await tx.accessLink.deleteMany({ where: { email: user.email } });
    await tx.share.deleteMany({ where: { creatorId: id } });
    await tx.budget.deleteMany({ where: { subjectId: id } });
    await rememberRemoval(tx, user);
    await tx.user.delete({ where: { id } });
    await recordAudit(tx, actor, { action: "member.remove", detail: `removed ${user.name}`, subjectId: id });
  });
}

/** Makes changes to the team take turns, as when two admins demote each other at once. Gives their number. */
export async function lockAdmins(tx: Tx): Promise<number> {
  return (await tx.user.updateMany({ where: { role: "admin" }, data: { role: "admin" } })).count;
}

async function findMember(tx: Tx, id: string): Promise<Rows.User> {
  await lockAdmins(tx);
  const user = await tx.user.findUnique({ where: { id } });
  if (user) return user;
  throw new MusterError("not-found", `There is no member ${id}. They may have been removed already.`);
}

/** The links that an admin made would otherwise let them back in. */
async function withdrawAdminRights(tx: Tx, { id, name }: Rows.User): Promise<void> {
  if ((await tx.user.count({ where: { role: "admin", id: { not: id } } })) === 0) {
    throw new MusterError("conflict", `${name} is the last admin. Make someone else an admin first.`);
  }
  await tx.accessLink.deleteMany({ where: { createdById: id } });
}
