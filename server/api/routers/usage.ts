import { mutationOf, procedure, router } from "@/server/api/trpc";
import { usageQuerySchema } from "@/server/core/usage/usage-view";
import { readRealRuns, realRunsQuerySchema } from "@/server/runs/read-real-runs";
import { readBudgets } from "@/server/spend/budgets";
import { removeBudget, setBudget } from "@/server/spend/manage-budgets";
import { readUsage, readUsageCsv } from "@/server/spend/read-usage";

export const usageRouter = router({
  report: procedure.input(usageQuerySchema).query(({ ctx, input }) => readUsage(ctx, input)),
  csv: procedure.input(usageQuerySchema).query(({ ctx, input }) => readUsageCsv(ctx, input)),
  budgets: procedure.query(({ ctx }) => readBudgets(ctx.db)),
  setBudget: mutationOf(setBudget),
  removeBudget: mutationOf(removeBudget),
  realRuns: procedure.input(realRunsQuerySchema).query(({ ctx, input }) => readRealRuns(ctx, input)),
});
