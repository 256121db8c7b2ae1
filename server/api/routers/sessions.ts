import { router } from "@/server/api/trpc";

export const sessionsRouter = router({});
