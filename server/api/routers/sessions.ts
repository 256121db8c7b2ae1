import { tracked } from "@trpc/server";
import { z } from "zod";
import { byId, idSchema, mutationOf, procedure, router } from "@/server/api/trpc";
import { deleteSession } from "@/server/kinds/delete-session";
import { retryTurn, stopTurn } from "@/server/sessions/control-turn";
import { listSessions, sessionFilterSchema } from "@/server/views/list-sessions";
import { changeSession } from "@/server/sessions/manage-session";
import { sendMessage, withdrawMessage } from "@/server/sessions/send-message";
import { startSavedWorkflow } from "@/server/runs/start-workflow";
import { readSessionChanges, watchSession } from "@/server/sessions/watch-session";
import { setWorkflowTool, workflowToolSetting } from "@/server/sessions/workflow-tool-setting";

const cursor = byId.extend({ afterRevision: z.int().optional() });

export const sessionsRouter = router({
  list: procedure.input(sessionFilterSchema).query(({ ctx, input }) => listSessions(ctx, input)),
  changes: procedure.input(cursor).query(({ ctx, input }) => readSessionChanges(ctx, input)),
  watch: procedure
    .input(
      cursor.extend({
        lastEventId: z
          .string()
          .regex(/^\d{1,9}$/)
          .nullish(),
      }),
    )
    .subscription(async function* ({ ctx, input: { id, afterRevision, lastEventId }, signal }) {
      const from = { id, afterRevision: lastEventId ? Number(lastEventId) : afterRevision };
      for await (const changes of watchSession(ctx, from, signal ?? AbortSignal.abort())) {
        yield tracked(String(changes.session.revision), changes);
      }
    }),

  send: mutationOf(sendMessage),
  withdraw: procedure
    .input(byId.extend({ entryId: idSchema }))
    .mutation(({ ctx, input }) => withdrawMessage(ctx, input)),
  stop: procedure.input(byId).mutation(({ ctx, input }) => stopTurn(ctx, input)),
  retry: procedure.input(byId).mutation(({ ctx, input }) => retryTurn(ctx, input)),
  change: mutationOf(changeSession),
  delete: procedure.input(byId).mutation(({ ctx, input }) => deleteSession(ctx, input)),
  startWorkflow: mutationOf(startSavedWorkflow),

  workflowTool: procedure.query(({ ctx }) => workflowToolSetting.read(ctx.db)),
  setWorkflowTool: procedure
    .input(z.object({ isOn: z.boolean() }))
    .mutation(({ ctx, input }) => setWorkflowTool(ctx, input)),
});
