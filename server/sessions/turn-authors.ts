import { z } from "zod";
import { type Actor, actorSchema, hasRole, type Role } from "@/server/core/team/actor";
import type { Rows, Tx } from "@/server/platform/database";
import { personActor } from "@/server/team/owner";
import { fromStored } from "@/server/core/stored";

type AuthorColumns = Pick<Rows.Session, "actorJson" | "coauthorsJson">;

/** Everyone whose messages the open or last turn answers. Whoever wrote last comes first. */
export function authorsOf({ actorJson, coauthorsJson }: AuthorColumns): [Actor, ...Actor[]] {
  return [fromStored(actorSchema, actorJson), ...fromStored(z.array(actorSchema), coauthorsJson ?? "[]")];
}

/** The authors of a new turn. A turn that ended without a reply leaves its messages, and so its authors, to this one. */
export function nextAuthors(session: Rows.Session, last: Actor, others: Actor[] = []): AuthorColumns {
  const all = [...others, ...(session.cutShortAt ? authorsOf(session) : [])];
  // One person can write with tokens of different roles.
  const keyOf = ({ id, role }: Actor): string => `${id} ${role}`;
  const coauthors = new Map(all.map((author) => [keyOf(author), author]));
  coauthors.delete(keyOf(last));
  return { actorJson: JSON.stringify(last), coauthorsJson: JSON.stringify([...coauthors.values()]) };
}

/** A report can wake the agent long after anyone wrote, so it has the lowest role that its authors had or have. */
export async function agentOf(tx: Tx, session: AuthorColumns): Promise<Actor> {
  const authors = authorsOf(session);
  const [{ id, name }] = authors;
  const roles = await Promise.all(authors.map(async (author) => [author.role, await roleNow(tx, author)]));
  const role = roles.flat().reduce((lowest, other) => (hasRole({ role: other }, lowest) ? lowest : other));
  const coauthorIds = [...new Set(authors.map((author) => author.id))].filter((other) => other !== id);
  return { kind: "agent", id, name: `${name}'s agent`, role, coauthorIds };
}

async function roleNow(tx: Tx, person: Actor): Promise<Role> {
  const user = await tx.user.findUnique({ where: { id: person.id } });
  if (user) return personActor(user).role;
  const hasLeft = (await tx.user.count()) > 0;
  return hasLeft ? "viewer" : person.role;
}
