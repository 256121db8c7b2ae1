import { router } from "@/server/api/trpc";

export const measurementsRouter = router({});
