import { MusterError } from "@/server/core/errors";
import type { Context } from "@/server/platform/platform";
import type { ToolScope } from "./define-tool";
import { measurementTools } from "./measurement-work";
import { optimizationTools } from "./optimization-work";
import { runTools } from "./run-work";
import type { WorkKind } from "./work-kind";

const WORK_BY_PREFIX: Record<string, WorkKind> = {
  run: runTools,
  measurement: measurementTools,
  optimization: optimizationTools,
};

/** An id's prefix says what it names. */
export function kindOf(id: string): WorkKind {
  return Object.entries(WORK_BY_PREFIX).find(([prefix]) => id.startsWith(`${prefix}_`))?.[1] ?? runTools;
}

/** Refuses an id of another project: an agent reaches only the work of its own. */
export async function findWork(
  ctx: Context,
  scope: Pick<ToolScope, "projectId">,
  id: string,
): Promise<WorkKind> {
  const kind = kindOf(id);
  if ((await kind.look(ctx, id)).projectId === scope.projectId) return kind;
  throw new MusterError("not-found", `${id} belongs to another project. Ask from that project.`);
}
