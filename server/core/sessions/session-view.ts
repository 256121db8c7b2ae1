import { z } from "zod";
import type { Access } from "@/server/core/agents/access";
import { actorSchema } from "@/server/core/team/actor";
import { messageSchema } from "@/server/core/agents/conversation";
import type { RuntimeName } from "@/server/core/project-settings";
import type { Usage } from "@/server/core/agents/usage";
import { storedObject } from "@/server/core/stored";

export const MAX_MESSAGE_LENGTH = 200_000;
export const MAX_TITLE_LENGTH = 120;

export type SessionStatus = "idle" | "working" | "stopping";

/** A subject is a run, a measurement or an optimization. The prefix of its id says which. */
export const entryBodySchema = z.discriminatedUnion("type", [
  storedObject({ type: z.literal("prompt"), text: z.string(), author: actorSchema }),
  storedObject({ type: z.literal("agent"), message: messageSchema }),
  storedObject({ type: z.literal("card"), subjectId: z.string(), isFromAgent: z.boolean() }),
  storedObject({
    type: z.literal("report"),
    subjectId: z.string(),
    attempt: z.number(),
    text: z.string(),
    wakes: z.boolean(),
  }),
  storedObject({ type: z.literal("stopped"), by: z.string() }),
  /** Why a turn ended without a reply, and the settings that can mend it. */
  storedObject({
    type: z.literal("problem"),
    text: z.string(),
    remedy: z.enum(["models", "project", "budget"]).optional(),
  }),
]);
export type EntryBody = z.infer<typeof entryBodySchema>;

export type Entry = EntryBody & { id: string; at: string };

export interface SessionView {
  id: string;
  projectId: string;
  title: string;
  model: string | null;
  runtime: RuntimeName;
  access: Access;
  status: SessionStatus;
  revision: number;
  draft: string;
  waitingFor: string | null;
  waitingUntil: string | null;
  usage: Usage;
}

/** What changed after some revision. Entries are only ever added; `queued` is the whole queue. */
export interface SessionChanges {
  session: SessionView;
  missingWorker: string | null;
  entries: Entry[];
  queued: Entry[];
}
