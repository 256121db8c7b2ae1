import { router } from "@/server/api/trpc";

export const workflowsRouter = router({});
