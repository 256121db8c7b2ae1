import { runOptionsSchema } from "@/server/core/runs/run-options";
import { approveWork, declineWork } from "@/server/work/decide";
import type { WorkDefinition, WorkRow } from "@/server/work/definition";
import { stopWork } from "@/server/work/stop";
import { byId, procedure } from "./trpc";

/** A plan, with what its approver has chosen. */
export const withOptions = byId.extend({ options: runOptionsSchema.optional() });

/** What the router of every kind of work has. */
// eslint-disable-next-line @typescript-eslint/explicit-module-boundary-types -- tRPC infers the procedures' types
export function workProcedures<Row extends WorkRow, View>(work: WorkDefinition<Row, View>) {
  return {
    approve: procedure.input(withOptions).mutation(({ ctx, input }) => approveWork(ctx, work, input)),
    decline: procedure.input(byId).mutation(({ ctx, input }) => declineWork(ctx, work, input)),
    stop: procedure.input(byId).mutation(({ ctx, input }) => stopWork(ctx, work, input)),
  };
}
