import { z } from "zod";
import { idSchema, procedure, router } from "@/server/api/trpc";
import { readFilesDiff } from "@/server/measurements/files-diff";
import { listAmongRuns } from "@/server/measurements/list-among-runs";
import { runFilterSchema } from "@/server/runs/list-runs";
import { overviewSchema, readOverview } from "@/server/views/read-overview";

/** What the Team page, the list of runs and the Compare page read besides the measurements themselves. */
export const overviewRouter = router({
  team: procedure.input(overviewSchema).query(({ ctx, input }) => readOverview(ctx, input)),
  amongRuns: procedure.input(runFilterSchema).query(({ ctx, input }) => listAmongRuns(ctx, input)),
  filesDiff: procedure
    .input(z.object({ beforeId: idSchema, afterId: idSchema }))
    .query(({ ctx, input }) => readFilesDiff(ctx, input)),
});
