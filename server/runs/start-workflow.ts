import { z } from "zod";
import { requirePerson } from "@/server/core/team/actor";
import type { RuntimeName } from "@/server/core/project-settings";
import { validate } from "@/server/core/validate";
import { announceJob } from "@/server/jobs/wake-job";
import type { Context } from "@/server/platform/platform";
import { createRun, draftRun } from "./propose-run";
import { parseArgs } from "@/server/definitions/scripts/args";
import { destinationSchema, findOrCreateSession } from "@/server/sessions/manage-session";
import { findSession, sessionTopic } from "@/server/sessions/session-store";
import { submitWork } from "@/server/work/decide";
import { checkCanStart } from "./check-can-start";
import { runLifeCycle } from "./life-cycle";

const startSchema = z.object({
  to: destinationSchema,
  name: z.string().min(1).max(500),
  /** As a person typed it: a JSON object or array, or plain text. */
  argsText: z.string().optional(),
});

/** Starts a saved workflow at once, unless the project wants a second person to approve it. */
export async function startSavedWorkflow(
  ctx: Context,
  input: z.input<typeof startSchema>,
): Promise<{ sessionId: string; runId: string }> {
  requirePerson(ctx.actor, "member", "start a workflow");
  const { to, name, argsText } = validate(startSchema, input);
  const { projectId, model, runtime } = "sessionId" in to ? await findSession(ctx.db, to.sessionId) : to;
  const options = { model: model ?? undefined, runtime: runtime as RuntimeName | undefined };
  const draft = await draftRun(ctx, {
    projectId,
    workflow: { name },
    args: parseArgs(argsText),
    options,
    takesDefaultModels: true,
  });
  const startsNow = !draft.project.settings.requireSecondApprover;
  if (startsNow) await checkCanStart(ctx, draft);

  const started = await ctx.db.$transaction(async (tx) => {
    const { id: sessionId } = await findOrCreateSession(ctx, tx, to, name);
    const run = await createRun(ctx, tx, draft, { sessionId });
    await submitWork(ctx, tx, runLifeCycle, run, { approve: startsNow });
    return { sessionId, runId: run.id };
  });
  ctx.signals.send(sessionTopic(started.sessionId));
  if (startsNow) await announceJob(ctx, started.runId);
  return started;
}
