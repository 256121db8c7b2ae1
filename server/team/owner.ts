import type { Actor, Role } from "@/server/core/team/actor";
import type { Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";

/** The first account gets this id, so that what the CLI did before it existed is the owner's own. */
export const FIRST_USER_ID = "user_owner";

export const UNREGISTERED_OWNER: Actor = { kind: "person", id: FIRST_USER_ID, name: "Owner", role: "admin" };

export function personActor({ id, name, role }: Pick<Rows.User, "id" | "name" | "role">): Actor {
  return { kind: "person", id, name, role: role as Role };
}

/** The owner is the admin who joined first. */
export function findOwner({ db }: Platform): Promise<Rows.User | null> {
  return db.user.findFirst({ where: { role: "admin" }, orderBy: { createdAt: "asc" } });
}

/** Whom a command acts as: access to the database is an admin's access. */
export async function ownerActor(platform: Platform): Promise<Actor> {
  const owner = await findOwner(platform);
  return owner ? personActor(owner) : UNREGISTERED_OWNER;
}
