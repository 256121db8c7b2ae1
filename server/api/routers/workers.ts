import { procedure, router } from "@/server/api/trpc";
import { readFleet } from "@/server/health/workers";

export const workersRouter = router({
  fleet: procedure.query(({ ctx }) => readFleet(ctx)),
});
