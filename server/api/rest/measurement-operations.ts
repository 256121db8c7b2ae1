import { z } from "zod";
import { trialOptionsSchema, variantOptionsSchema } from "@/server/core/measurements/measurement-options";
import { MEASUREMENT_STATUSES } from "@/server/core/measurements/measurement-view";
import { measuredSourceSchema } from "@/server/definitions/workflows/workflow-files";
import { readLeaderboard } from "@/server/measurements/leaderboard";
import { proposeMeasurement } from "@/server/measurements/propose-measurement";
import { listMeasurements, readMeasurement } from "@/server/measurements/read-measurement";
import { ANSWERS } from "./answer-schemas";
import { proposeOnce } from "./idempotency";
import { defineOperation, type Operation } from "./operation";
import {
  listOperation,
  nameSchema,
  pageShape,
  projectFilter,
  projectIdOf,
  proposalShape,
  workOperations,
} from "./work-operations";

const createMeasurement = defineOperation(
  {
    ...{ name: "createMeasurement", method: "POST", path: "/measurements", creates: true },
    summary: "Propose a measurement",
    input: z.strictObject({
      ...proposalShape,
      workflow: z
        .union([nameSchema, measuredSourceSchema], {
          error: 'Give a saved name, a title, a path in the project, {"markdown": "…"} or {"script": "…"}.',
        })
        .describe("A saved name, a workflow.md's title, a path in the project, or a workflow's text"),
      ...trialOptionsSchema.shape,
      ...variantOptionsSchema.shape,
    }),
    output: ANSWERS.Measurement,
  },
  async (ctx, call) => {
    const { project, workflow: given, ...proposal } = call.input;
    const projectId = await projectIdOf(ctx, project);
    const workflow = typeof given === "string" ? { name: given } : given;
    const { id, isRepeat } = await proposeOnce(ctx, "measurement", call, (id) =>
      proposeMeasurement(ctx, { ...proposal, id, projectId, workflow }),
    );
    return { body: await readMeasurement(ctx, { id }), location: `/measurements/${id}`, isRepeat };
  },
);

export const MEASUREMENT_OPERATIONS: Operation[] = [
  createMeasurement,
  listOperation("measurement", MEASUREMENT_STATUSES, ANSWERS.MeasurementSummary, async (ctx, filter) => {
    const { measurements, nextCursor } = await listMeasurements(ctx, filter);
    return { body: measurements, nextCursor };
  }),
  ...workOperations("measurement", ANSWERS.Measurement, readMeasurement),
  defineOperation(
    {
      ...{ name: "getLeaderboard", method: "GET", path: "/leaderboard" },
      summary: "The latest measurement of each workflow, best first",
      input: z.strictObject({ project: pageShape.project, workflow: pageShape.workflow }),
      output: z.array(ANSWERS.LeaderboardEntry),
    },
    async (ctx, { input: { project, workflow } }) => ({
      body: await readLeaderboard(ctx, { workflow, projectId: await projectFilter(ctx, project) }),
    }),
  ),
];
