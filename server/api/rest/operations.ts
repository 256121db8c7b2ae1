import { z } from "zod";
import { ANSWERS } from "./answer-schemas";
import { MEASUREMENT_OPERATIONS } from "./measurement-operations";
import { defineOperation, type Operation } from "./operation";
import { RUN_OPERATIONS } from "./run-operations";
import { USAGE_OPERATIONS } from "./usage-operations";
import { NO_INPUT } from "./work-operations";

export const OPERATIONS: Operation[] = [
  defineOperation(
    {
      ...{ name: "listProjects", method: "GET", path: "/projects", summary: "List the projects" },
      input: NO_INPUT,
      output: z.array(ANSWERS.Project),
    },
    async ({ db }) => ({
      body: await db.project.findMany({
        select: { id: true, slug: true, name: true },
        orderBy: { slug: "asc" },
      }),
    }),
  ),
  ...RUN_OPERATIONS,
  ...MEASUREMENT_OPERATIONS,
  ...USAGE_OPERATIONS,
];
