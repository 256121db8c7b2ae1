import type { Actor } from "@/server/core/team/actor";

export interface Proposers {
  proposerId: string;
  /** The others who wrote in the chat turn that proposed it, with spaces between. */
  coproposerIds: string | null;
}

/** The columns that say who proposed some work. */
export function proposedBy({ id, name, coauthorIds }: Actor): Proposers & { proposerName: string } {
  return { proposerId: id, proposerName: name, coproposerIds: coauthorIds?.join(" ") || null };
}

export function isProposer({ id }: Actor, { proposerId, coproposerIds }: Proposers): boolean {
  return id === proposerId || (coproposerIds?.split(" ").includes(id) ?? false);
}
