import { MusterError } from "@/server/core/errors";
import { kindOf, type WorkKind } from "@/server/core/work/work-kind";
import { findMeasurement } from "@/server/measurements/find-measurement";
import { findMerge } from "@/server/merges/find-merge";
import { findOptimization } from "@/server/optimizations/find-optimization";
import type { Tx } from "@/server/platform/database";
import type { Context } from "@/server/platform/platform";
import { findRun } from "@/server/runs/find-run";
import type { WorkRow } from "@/server/work/definition";
import type { ToolAnswer, ToolScope } from "./define-tool";
import { answerForMeasurement } from "./measurement-answer";
import { answerForMerge } from "./merge-answer";
import { answerForOptimization } from "./optimization-answer";
import { answerForRun } from "./run-answer";

/** How the tools read one kind of work. */
interface WorkReader {
  /** Cheap, since a wait polls it. It also finds a part of other work, which can be read but not stopped. */
  find(tx: Tx, id: string): Promise<WorkRow>;
  describe(ctx: Context, scope: ToolScope, id: string): Promise<ToolAnswer>;
}

const READERS: Record<WorkKind, WorkReader> = {
  run: { find: findRun, describe: answerForRun },
  measurement: { find: findMeasurement, describe: answerForMeasurement },
  optimization: { find: findOptimization, describe: answerForOptimization },
  merge: { find: findMerge, describe: answerForMerge },
};

export function readerOf(id: string): WorkReader {
  return READERS[kindOf(id) ?? "run"];
}

/** Refuses an id of another project: an agent reaches only the work of its own. */
export async function findWork(
  ctx: Context,
  scope: Pick<ToolScope, "projectId">,
  id: string,
): Promise<WorkReader> {
  const reader = readerOf(id);
  if ((await reader.find(ctx.db, id)).projectId === scope.projectId) return reader;
  throw new MusterError("not-found", `${id} belongs to another project. Ask from that project.`);
}
