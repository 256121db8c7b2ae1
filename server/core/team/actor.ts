import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { storedObject } from "@/server/core/stored";

export const ROLES = ["viewer", "member", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** Who asks for something. An agent acts for the person whose id it carries, but can never decide for them. */
export const actorSchema = storedObject({
  kind: z.enum(["person", "agent", "system"]),
  id: z.string(),
  name: z.string(),
  role: z.enum(ROLES),
  /** For a chat's agent, the others whose messages it answers. What it proposes is theirs too. */
  coauthorIds: z.array(z.string()).optional(),
});
export type Actor = z.infer<typeof actorSchema>;

/** Muster itself, carrying out work that a person has already approved. */
export const SYSTEM_ACTOR: Actor = { kind: "system", id: "system", name: "Muster", role: "admin" };

export function hasRole(actor: Pick<Actor, "role">, role: Role): boolean {
  return ROLES.indexOf(actor.role) >= ROLES.indexOf(role);
}

/** `action` completes "You cannot …", as in "stop a run". */
export function requireRole(actor: Actor, role: Role, action: string): void {
  if (hasRole(actor, role)) return;
  throw new MusterError(
    "forbidden",
    `You cannot ${action} as a ${actor.role}. Ask an admin for the ${role} role.`,
  );
}

/** For what no agent may do, whatever its role: approve, delete, raise a cap, change settings. */
export function requirePerson(actor: Actor, role: Role, action: string): void {
  requireRole(actor, role, action);
  if (actor.kind !== "agent") return;
  throw new MusterError("forbidden", `An agent cannot ${action}. Ask a person to do it in the dashboard.`);
}
