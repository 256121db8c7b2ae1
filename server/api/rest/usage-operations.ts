import { z } from "zod";
import { REAL_RUN_DAYS } from "@/server/core/runs/real-runs";
import { periodShape, splitKeys, USAGE_KEYS, usageQuerySchema } from "@/server/core/usage/usage-view";
import { validate } from "@/server/core/validate";
import { readRealRuns } from "@/server/runs/read-real-runs";
import { readBudgets } from "@/server/spend/budgets";
import { readUsage } from "@/server/spend/read-usage";
import { ANSWERS } from "./answer-schemas";
import { defineOperation, type Operation } from "./operation";
import { NO_INPUT, pageShape, projectFilter } from "./work-operations";

export const USAGE_OPERATIONS: Operation[] = [
  defineOperation(
    {
      ...{ name: "getUsage", method: "GET", path: "/usage" },
      summary: "Sum what was spent and saved. Days are in UTC, and both ends count",
      input: z.strictObject({
        ...periodShape,
        project: pageShape.project,
        by: z
          .string()
          .default("workflow")
          .describe(`Any of ${USAGE_KEYS.join(", ")}, with commas between`),
      }),
      output: z.array(ANSWERS.UsageRow),
    },
    async (ctx, { input: { project, by, ...period } }) => {
      const query = { ...period, by: splitKeys(by), projectId: await projectFilter(ctx, project) };
      return { body: (await readUsage(ctx, validate(usageQuerySchema, query))).rows };
    },
  ),
  defineOperation(
    {
      ...{ name: "listBudgets", method: "GET", path: "/budgets" },
      summary: "List the monthly budgets, with what this month has spent",
      input: NO_INPUT,
      output: z.array(ANSWERS.Budget),
    },
    async ({ db }) => ({ body: await readBudgets(db) }),
  ),
  defineOperation(
    {
      ...{ name: "getReliability", method: "GET", path: "/reliability" },
      summary: "How each workflow's real runs ended, without trials and dry runs",
      input: z.strictObject({
        ...{ project: pageShape.project, workflow: pageShape.workflow },
        days: z.coerce.number().int().min(1).max(REAL_RUN_DAYS.most).default(REAL_RUN_DAYS.usual),
      }),
      output: z.array(ANSWERS.RealRuns),
    },
    async (ctx, { input: { project, ...filter } }) => ({
      body: await readRealRuns(ctx, { ...filter, projectId: await projectFilter(ctx, project) }),
    }),
  ),
];
