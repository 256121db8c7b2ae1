import { tracked } from "@trpc/server";
import { z } from "zod";
import { byId, idSchema, procedure, router } from "@/server/api/trpc";
import { withOptions, workProcedures } from "@/server/api/work-procedures";
import { givenAnswersSchema } from "@/server/core/runs/given-answers";
import { reuseOptionsSchema } from "@/server/core/runs/reuse-options";
import { resumeOptionsSchema, runOptionsSchema } from "@/server/core/runs/run-options";
import { deleteRun } from "@/server/runs/delete-run";
import { dryRunPlan } from "@/server/runs/dry-run-plan";
import { findRetry } from "@/server/runs/find-retry";
import { listAgents } from "@/server/runs/list-agents";
import {
  findAdjacentRuns,
  listFilterChoices,
  listRuns,
  refreshRuns,
  runFilterSchema,
  runRefreshSchema,
} from "@/server/runs/list-runs";
import { listStartable } from "@/server/runs/list-startable";
import { proposeRun } from "@/server/runs/propose-run";
import { readAgent, readAgentDiff } from "@/server/runs/read-agent";
import { readRunDiff } from "@/server/runs/read-run-diff";
import { readInbox } from "@/server/views/read-inbox";
import { readPlan } from "@/server/runs/read-plan";
import { readRun, readRunWithResult } from "@/server/runs/read-run";
import { readResultExcerpt, readRunScript } from "@/server/runs/read-run-texts";
import { resumeRun } from "@/server/runs/resume-run";
import { runWork } from "@/server/runs/run-work";
import { answerQuestion } from "@/server/runs/steps/answer-question";
import { listQuestions } from "@/server/runs/steps/questions";
import { readStep } from "@/server/runs/steps/read-steps";
import { streamRun } from "@/server/runs/stream-run";
import { readLog, readRunChanges, readRunFeed } from "@/server/runs/watch-run";
import { parseArgs } from "@/server/definitions/scripts/args";
import { workflowSourceSchema } from "@/server/definitions/workflows/load-workflow";
import { cancelAgent } from "@/server/runs/one-agent/cancel-agent";
import { agentRefSchema } from "@/server/runs/one-agent/find-agent";
import { retryAgent } from "@/server/runs/one-agent/retry-agent";
import { steerAgent } from "@/server/runs/one-agent/steer-agent";

const cursor = byId.extend({
  afterRevision: z.int().optional(),
  attempt: z.int().positive().optional(),
  skipsQueued: z.boolean().optional(),
});

const byProject = z.object({ projectId: idSchema });
const byCall = z.object({ callId: idSchema });
const offset = z.int32().min(0).default(0);

const feedCursor = byId.extend({
  attempt: z.int32().positive().optional(),
  seen: z.object({ attempt: z.int32(), revision: z.int32() }).optional(),
});

/** `attempt.revision`, which a browser sends back when it reconnects. */
const eventId = z
  .string()
  .regex(/^\d{1,9}\.\d{1,9}$/)
  .transform((id) => ({ attempt: parseInt(id), revision: Number(id.split(".")[1]) }));

const proposal = reuseOptionsSchema.extend({
  projectId: idSchema,
  /** With `from`, leaving it out means that run's script. */
  workflow: workflowSourceSchema.optional(),
  /** As a person typed it: a JSON object or array, or plain text. */
  argsText: z.string().optional(),
  options: runOptionsSchema.optional(),
  dryRun: z.boolean().optional(),
  answers: givenAnswersSchema.optional(),
  approve: z.boolean().optional(),
});

export const runsRouter = router({
  list: procedure.input(runFilterSchema).query(({ ctx, input }) => listRuns(ctx, input)),
  get: procedure.input(byId).query(({ ctx, input }) => readRunWithResult(ctx, input)),
  detail: procedure
    .input(byId.extend({ evenDeleted: z.boolean().optional() }))
    .query(({ ctx, input }) => readRun(ctx, input)),
  plan: procedure.input(withOptions).query(({ ctx, input }) => readPlan(ctx, input)),
  changes: procedure.input(cursor).query(({ ctx, input }) => readRunChanges(ctx, input)),
  feed: procedure.input(feedCursor).query(({ ctx, input }) => readRunFeed(ctx, input)),
  watch: procedure
    .input(feedCursor.extend({ lastEventId: eventId.optional() }))
    .subscription(async function* ({ ctx, input, signal }) {
      for await (const feed of streamRun(ctx, { ...input, seen: input.lastEventId ?? input.seen }, signal)) {
        yield tracked(`${feed.run.attempt}.${feed.run.revision}`, ctx.sharedEvents?.markFor(feed) ?? feed);
      }
    }),
  log: procedure.input(byId.extend({ from: offset })).query(({ ctx, input }) => readLog(ctx, input)),
  script: procedure.input(byId).query(({ ctx, input }) => readRunScript(ctx, input)),
  resultExcerpt: procedure.input(byId).query(({ ctx, input }) => readResultExcerpt(ctx, input)),
  adjacent: procedure.input(byId).query(({ ctx, input }) => findAdjacentRuns(ctx, input)),
  agent: procedure
    .input(byCall.extend({ fromMessage: offset }))
    .query(({ ctx, input }) => readAgent(ctx, input)),
  agents: procedure.input(byId.extend({ offset })).query(({ ctx, input }) => listAgents(ctx, input)),
  step: procedure.input(z.object({ stepId: idSchema })).query(({ ctx, input }) => readStep(ctx, input)),
  questions: procedure.input(byId).query(({ ctx, input }) => listQuestions(ctx, input)),
  retryOf: procedure.input(byCall).query(({ ctx, input }) => findRetry(ctx, input)),
  diff: procedure.input(byId).query(({ ctx, input }) => readRunDiff(ctx, input)),
  agentDiff: procedure.input(byCall).query(({ ctx, input }) => readAgentDiff(ctx, input)),

  refresh: procedure.input(runRefreshSchema).query(({ ctx, input }) => refreshRuns(ctx, input)),
  filterChoices: procedure.input(byProject).query(({ ctx, input }) => listFilterChoices(ctx, input)),
  inbox: procedure.input(byProject).query(({ ctx, input }) => readInbox(ctx, input)),
  startable: procedure.input(byProject).query(({ ctx, input }) => listStartable(ctx, input)),

  propose: procedure
    .input(proposal)
    .mutation(({ ctx, input: { argsText, ...rest } }) =>
      proposeRun(ctx, { ...rest, args: parseArgs(argsText), hasOwnArgs: argsText !== undefined }),
    ),
  dryRun: procedure.input(byId).mutation(({ ctx, input }) => dryRunPlan(ctx, input)),
  ...workProcedures(runWork),
  resume: procedure
    .input(byId.extend({ options: resumeOptionsSchema.optional() }))
    .mutation(({ ctx, input }) => resumeRun(ctx, input)),
  answer: procedure
    .input(byId.extend({ questionId: idSchema.optional(), text: z.string() }))
    .mutation(({ ctx, input }) => answerQuestion(ctx, input)),
  delete: procedure.input(byId).mutation(({ ctx, input }) => deleteRun(ctx, input)),
  cancelAgent: procedure.input(agentRefSchema).mutation(({ ctx, input }) => cancelAgent(ctx, input)),
  retryAgent: procedure.input(agentRefSchema).mutation(({ ctx, input }) => retryAgent(ctx, input)),
  steerAgent: procedure
    .input(agentRefSchema.and(z.object({ text: z.string() })))
    .mutation(({ ctx, input }) => steerAgent(ctx, input)),
});
