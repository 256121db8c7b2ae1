import { count } from "@/server/core/text/text";
import type { Platform } from "@/server/platform/platform";
import { workflowName } from "./pin-version";

/** A workflow's history goes by its name. This says what another name leaves behind, or null if nothing. */
export async function renameWarning(
  { db }: Platform,
  { projectId, from, to }: { projectId: string; from: string; to: string },
): Promise<string | null> {
  const workflow = workflowName(from);
  if (workflow === workflowName(to)) return null;
  const [runs, measurements, versions] = await Promise.all([
    db.run.count({ where: { projectId, workflow, parentId: null, deletedAt: null } }),
    db.measurement.count({ where: { projectId, workflow } }),
    db.workflowVersion.count({ where: { projectId, name: workflow } }),
  ]);
  if (runs + measurements === 0 && versions <= 1) return null;
  const history = Object.entries({ run: runs, measurement: measurements, version: versions })
    .filter(([, amount]) => amount > 0)
    .map(([noun, amount]) => count(amount, noun));
  return `History goes by meta.name, so "${to}" leaves ${new Intl.ListFormat("en-US").format(history)} behind under "${from}". Nothing is deleted, and the old name brings it all back.`;
}
