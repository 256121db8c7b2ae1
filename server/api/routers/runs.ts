import { router } from "@/server/api/trpc";

export const runsRouter = router({});
