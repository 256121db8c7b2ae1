import { MusterError } from "@/server/core/errors";
import type { RunStatus } from "@/server/core/runs/run-status";
import type { Rows, Tx } from "@/server/platform/database";

export interface RunRow extends Omit<Rows.Run, "status" | "argsJson"> {
  status: RunStatus;
}

/** What can be large, and most readers do without. */
export const RUN_BODY = { argsJson: true } as const;

export async function findRun(tx: Tx, id: string, options: { evenDeleted?: boolean } = {}): Promise<RunRow> {
  const run = await tx.run.findUnique({ where: { id }, omit: RUN_BODY });
  if (run && (run.deletedAt === null || options.evenDeleted)) return run as RunRow;
  const cause = run ? `The run ${id} was deleted` : `There is no run "${id}"`;
  throw new MusterError("not-found", `${cause}. "muster runs" lists the runs of a project.`);
}
