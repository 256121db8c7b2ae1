import { z } from "zod";
import { idSchema, procedure, router } from "@/server/api/trpc";
import { readFilesDiff } from "@/server/measurements/files-diff";
import { listOpenMeasurements } from "@/server/measurements/open-measurements";
import { overviewSchema, readOverview } from "@/server/team/read-overview";

/** What the Team page, the Inbox and the Compare page read besides the measurements themselves. */
export const overviewRouter = router({
  team: procedure.input(overviewSchema).query(({ ctx, input }) => readOverview(ctx, input)),
  openMeasurements: procedure
    .input(z.object({ projectId: idSchema }))
    .query(({ ctx, input }) => listOpenMeasurements(ctx, input)),
  filesDiff: procedure
    .input(z.object({ beforeId: idSchema, afterId: idSchema }))
    .query(({ ctx, input }) => readFilesDiff(ctx, input)),
});
