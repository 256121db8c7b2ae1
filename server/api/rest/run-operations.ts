import { z } from "zod";
import { reuseOptionsSchema } from "@/server/core/runs/reuse-options";
import { resumeOptionsSchema, runOptionsSchema } from "@/server/core/runs/run-options";
import { RUN_STATUSES } from "@/server/core/runs/run-status";
import { type WorkflowSource, workflowSourceSchema } from "@/server/definitions/workflows/load-workflow";
import { readRunFindings } from "@/server/findings/read-findings";
import { listAgents } from "@/server/runs/list-agents";
import { listRuns } from "@/server/runs/list-runs";
import { proposeRun } from "@/server/runs/propose-run";
import { readRunWithResult } from "@/server/runs/read-run";
import { resumeRun } from "@/server/runs/resume-run";
import { answerQuestion } from "@/server/runs/steps/answer-question";
import { listQuestions } from "@/server/runs/steps/questions";
import { ANSWERS } from "./answer-schemas";
import { proposeOnce } from "./idempotency";
import { type Answer, defineOperation, type Operation } from "./operation";
import {
  listOperation,
  nameSchema,
  NO_INPUT,
  pageShape,
  projectIdOf,
  proposalShape,
  workOperations,
} from "./work-operations";

const FINDINGS_PER_PAGE = 1000;

/** Within one run, a cursor is the number of entries before it. */
const offsetPage = z.strictObject({
  cursor: pageShape.cursor
    .unwrap()
    .regex(/^\d{1,9}$/, "Give the Next-Cursor of the page before.")
    .optional(),
});

function pageOf<Entry>(body: Entry[], offset: number, total: number): Answer<Entry[]> {
  const next = offset + body.length;
  return { body, nextCursor: next < total ? String(next) : null };
}

const createRun = defineOperation(
  {
    ...{ name: "createRun", method: "POST", path: "/runs", summary: "Propose a run", creates: true },
    input: z.strictObject({
      ...proposalShape,
      workflow: z
        .union([nameSchema, workflowSourceSchema], {
          error: 'Give a saved name, a path in the project, or {"script": "…"}.',
        })
        .optional()
        .describe("A saved name, a path in the project, or a script's text. With `from`, it may be left out"),
      ref: runOptionsSchema.shape.ref.describe("A branch, tag, commit or pull request head to work on"),
      ...reuseOptionsSchema.shape,
      dryRun: z.boolean().optional(),
    }),
    output: ANSWERS.Run,
  },
  async (ctx, call) => {
    const { project, workflow, ref, options, ...proposal } = call.input;
    const projectId = await projectIdOf(ctx, project);
    const { id, isRepeat } = await proposeOnce(ctx, "run", call, (id) =>
      proposeRun(ctx, {
        ...{ ...proposal, id, projectId },
        workflow: typeof workflow === "string" ? sourceOf(workflow) : workflow,
        options: { ...options, ref: ref ?? options?.ref },
      }),
    );
    return { body: await readRunWithResult(ctx, { id }), location: `/runs/${id}`, isRepeat };
  },
);

function sourceOf(nameOrPath: string): WorkflowSource {
  return /\.m?js$/i.test(nameOrPath) ? { scriptPath: nameOrPath } : { name: nameOrPath };
}

export const RUN_OPERATIONS: Operation[] = [
  createRun,
  listOperation("run", RUN_STATUSES, ANSWERS.RunSummary, async (ctx, filter) => {
    const { runs, nextCursor } = await listRuns(ctx, filter);
    return { body: runs, nextCursor };
  }),
  ...workOperations("run", ANSWERS.Run, readRunWithResult),
  defineOperation(
    {
      ...{ name: "resumeRun", method: "POST", path: "/runs/{id}/resume" },
      summary: "Resume a paused, stopped, failed or partial run",
      input: z.strictObject({ options: z.strictObject(resumeOptionsSchema.shape).optional() }),
      output: ANSWERS.Run,
    },
    async (ctx, { id, input }) => {
      await resumeRun(ctx, { id, ...input });
      return { body: await readRunWithResult(ctx, { id }) };
    },
  ),
  defineOperation(
    {
      ...{ name: "listAgents", method: "GET", path: "/runs/{id}/agents" },
      summary: "List a run's agents with their answers",
      input: offsetPage,
      output: z.array(ANSWERS.Agent),
      isPaged: true,
    },
    async (ctx, { id, input }) => {
      const offset = Number(input.cursor ?? 0);
      const { agents, total } = await listAgents(ctx, { id, offset });
      return pageOf(agents, offset, total);
    },
  ),
  defineOperation(
    {
      ...{ name: "listFindings", method: "GET", path: "/runs/{id}/findings" },
      summary: "List a run's findings, the worst first",
      input: offsetPage,
      output: z.array(ANSWERS.Finding),
      isPaged: true,
    },
    async (ctx, { id, input }) => {
      const offset = Number(input.cursor ?? 0);
      const { findings = [] } = (await readRunFindings(ctx, { id })) ?? {};
      return pageOf(findings.slice(offset, offset + FINDINGS_PER_PAGE), offset, findings.length);
    },
  ),
  defineOperation(
    {
      ...{ name: "listQuestions", method: "GET", path: "/runs/{id}/questions" },
      summary: "List the questions that a run waits on",
      input: NO_INPUT,
      output: z.array(ANSWERS.Question),
    },
    async (ctx, call) => ({ body: await listQuestions(ctx, call) }),
  ),
  defineOperation(
    {
      ...{ name: "answerQuestion", method: "POST", path: "/runs/{id}/answer" },
      summary: "Answer a run's question",
      input: z.strictObject({
        value: z.unknown().nonoptional(),
        question: nameSchema.optional().describe("Its id. Needed only if several are open"),
      }),
      output: ANSWERS.Run,
    },
    async (ctx, { id, input: { value, question } }) => {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      await answerQuestion(ctx, { id, questionId: question, text });
      return { body: await readRunWithResult(ctx, { id }) };
    },
  ),
];
