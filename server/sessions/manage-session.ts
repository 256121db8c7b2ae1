import { z } from "zod";
import { ACCESS_LEVELS } from "@/server/core/agents/access";
import { type Actor, requirePerson } from "@/server/core/team/actor";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import { MAX_TITLE_LENGTH } from "@/server/core/sessions/session-view";
import { storableText } from "@/server/core/text/text";
import { validate } from "@/server/core/validate";
import { announceJob } from "@/server/jobs/wake-job";
import { parseModelName } from "@/server/models/model-name";
import type { Rows, Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { Context } from "@/server/platform/platform";
import { findProject, type Project } from "@/server/projects/project";
import { recordAudit } from "@/server/team/audit";
import { findSession, reviseSession, sessionTopic } from "./session-store";

const AUTOMATIC_TITLE_LENGTH = 60;

const choicesSchema = z
  .object({
    model: z
      .string()
      .trim()
      .refine((name) => parseModelName(name) !== null, "Write it as provider/model, such as local/qwen3.")
      .nullable(),
    access: z.enum(ACCESS_LEVELS),
    runtime: z.enum(RUNTIME_NAMES),
  })
  .partial();

/** An existing session, or what to make a new one from. */
export const destinationSchema = z.union([
  z.object({ sessionId: z.string().max(200) }),
  choicesSchema.extend({ projectId: z.string().max(200) }),
]);
export type Destination = z.infer<typeof destinationSchema>;

const changeSchema = choicesSchema.extend({
  id: z.string().max(200),
  title: z.string().trim().min(1, "Give a title.").max(MAX_TITLE_LENGTH).optional(),
});

/** A session is made with its first message or run, which also gives it its title. */
export async function findOrCreateSession(
  { actor }: Context,
  tx: Tx,
  destination: Destination,
  opening: string,
): Promise<Rows.Session> {
  if ("sessionId" in destination) return findSession(tx, destination.sessionId);
  const project = await findProject(tx, destination.projectId);
  checkAccessChoice(actor, project, destination.access);
  const session = await tx.session.create({
    data: {
      ...destination,
      runtime: destination.runtime ?? project.settings.runtime,
      id: newId("session"),
      projectId: project.id,
      title: titleFrom(opening),
      actorJson: JSON.stringify(actor),
      creatorName: actor.name,
    },
  });
  await auditSession(tx, actor, session, "create", `started, with ${session.access} access,`);
  return session;
}

/** A turn that is under way keeps the model and the access that it began with. */
export async function changeSession(ctx: Context, input: z.input<typeof changeSchema>): Promise<void> {
  const { actor } = ctx;
  requirePerson(actor, "member", "change a session");
  const { id, title, ...choices } = validate(changeSchema, input);
  await ctx.db.$transaction(async (tx) => {
    const session = await findSession(tx, id);
    checkAccessChoice(actor, await findProject(tx, session.projectId), choices.access);
    const isSameRuntime = (choices.runtime ?? session.runtime) === session.runtime;
    await reviseSession(tx, id, {
      ...choices,
      title: title && storableText(title),
      runtimeRef: isSameRuntime ? undefined : null,
    });
    await auditSession(
      tx,
      actor,
      session,
      "change",
      choices.access ? `gave ${choices.access} access to` : "changed",
    );
  });
  ctx.signals.send(sessionTopic(id));
}

/** After a commit that woke a session's job. */
export async function announceSession(ctx: Context, id: string): Promise<void> {
  ctx.signals.send(sessionTopic(id));
  await announceJob(ctx, id);
}

/** A session that can change files would let a member do alone what the project wants two people for. */
function checkAccessChoice(actor: Actor, { settings }: Project, access = "read"): void {
  if (access === "read" || !settings.requireSecondApprover) return;
  requirePerson(
    actor,
    "admin",
    `give a session ${access} access, in a project that needs a second approver,`,
  );
}

function titleFrom(text: string): string {
  const words = text.trim().slice(0, 1000).replace(/\s+/g, " ");
  if (words.length <= AUTOMATIC_TITLE_LENGTH) return storableText(words);
  return storableText(`${words.slice(0, AUTOMATIC_TITLE_LENGTH).replace(/ \S{0,20}$/, "")}…`);
}

export function auditSession(
  tx: Tx,
  actor: Actor,
  session: Rows.Session,
  verb: string,
  didWhat: string,
): Promise<void> {
  return recordAudit(tx, actor, {
    action: `session.${verb}`,
    detail: `${didWhat} the session "${session.title}"`,
    projectId: session.projectId,
    subjectId: session.id,
  });
}
