import { MusterError } from "@/server/core/errors";
import type { Context } from "@/server/platform/platform";
import { fromStored, storedText } from "@/server/core/stored";
import { workflowName } from "./pin-version";

const MAX_VERSIONS_LISTED = 200;

export interface VersionSummary {
  id: string;
  /** Counts from 1, in the order in which Muster first saw each text. */
  number: number;
  hash: string;
  createdAt: string;
  runs: number;
}

/** The latest texts that were saved or proposed under a name, newest first. */
export async function listVersions(
  { db }: Context,
  input: { projectId: string; name: string },
): Promise<VersionSummary[]> {
  const where = { projectId: input.projectId, name: workflowName(input.name) };
  const runs = { where: { dryRun: false, deletedAt: null, startedAt: { not: null } } };
  const [total, versions] = await Promise.all([
    db.workflowVersion.count({ where }),
    db.workflowVersion.findMany({
      where,
      orderBy: [{ createdAt: "desc" }, { id: "desc" }],
      select: { id: true, hash: true, createdAt: true, _count: { select: { runs } } },
      take: MAX_VERSIONS_LISTED,
    }),
  ]);
  return versions.map(({ id, hash, createdAt, _count }, index) => ({
    id,
    number: total - index,
    hash,
    createdAt: createdAt.toISOString(),
    runs: _count.runs,
  }));
}

export async function readVersionText({ db }: Context, { id }: { id: string }): Promise<string> {
  const version = await db.workflowVersion.findUnique({ where: { id }, select: { sourceJson: true } });
  if (version) return fromStored(storedText, version.sourceJson);
  throw new MusterError("not-found", `There is no version "${id}". A workflow's page lists its versions.`);
}
