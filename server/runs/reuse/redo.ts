import { diffChars } from "diff";
import { MusterError } from "@/server/core/errors";
import type { Tx } from "@/server/platform/database";
import type { Ancestor } from "./lineage";

const NEAR_NAMES = 5;

/** The keys of the calls in `lineage` that `names` mean, by label, phase or id. */
export async function redoneKeys(db: Tx, lineage: Ancestor[], names: string[] = []): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const calls = await readNames(db, lineage);
  const named = calls.filter(({ id, label, phase }) =>
    [id, label, phase].some((name) => names.includes(name)),
  );
  return new Set(named.map(({ key }) => key));
}

/** Refuses a name that means no call, since the run would take the very answer that was to be replaced. */
export async function checkRedo(
  db: Tx,
  lineage: Ancestor[],
  { names, phases }: { names: string[]; phases: string[] },
): Promise<void> {
  if (names.length === 0) return;
  const calls = [...(await readNames(db, lineage)), ...(await db.stepCall.findMany(namesIn(lineage)))];
  const known = new Set([...phases, ...calls.flatMap(({ phase, label }) => [phase, label])]);
  const unknown = names.find((name) => !known.has(name) && !calls.some(({ id }) => id === name));
  if (unknown === undefined) return;
  const runId = lineage[0]?.id ?? "";
  const hint = describeNearest(runId, unknown, [...known]);
  throw new MusterError(
    "invalid-input",
    `No agent or phase of ${runId} is named ${JSON.stringify(unknown)}, so it cannot be asked again. ${hint}`,
  );
}

/** For a name that means no agent of the run. */
export function describeNearest(runId: string, name: string, known: string[]): string {
  const near = nearest(name, known).map((other) => JSON.stringify(other));
  if (near.length === 0) return "That run has no agents.";
  return `The nearest are ${near.join(", ")}. "muster agents ${runId}" lists them all.`;
}

function readNames(db: Tx, lineage: Ancestor[]) {
  return db.agentCall.findMany(namesIn(lineage));
}

function namesIn(lineage: Ancestor[]) {
  return {
    where: { runId: { in: lineage.map(({ id }) => id) } },
    select: { id: true, key: true, label: true, phase: true },
    orderBy: { position: "asc" as const },
  };
}

function nearest(name: string, known: string[]): string[] {
  const wanted = name.toLowerCase();
  const distanceTo = (other: string): number => {
    if (other.includes(wanted)) return 1 - wanted.length / other.length;
    const changes = diffChars(wanted, other, { maxEditLength: 20 });
    if (!changes) return Number.MAX_SAFE_INTEGER;
    return changes.reduce((sum, part) => sum + (part.added || part.removed ? part.value.length : 0), 0);
  };
  return known
    .map((other) => ({ other, distance: distanceTo(other.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, NEAR_NAMES)
    .map(({ other }) => other);
}
