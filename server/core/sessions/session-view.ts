import type { Access } from "@/server/core/agents/access";
import type { Actor } from "@/server/core/team/actor";
import type { Message } from "@/server/core/agents/conversation";
import type { RuntimeName } from "@/server/core/project-settings";
import type { Usage } from "@/server/core/agents/usage";

export const MAX_MESSAGE_LENGTH = 200_000;
export const MAX_TITLE_LENGTH = 120;

export type SessionStatus = "idle" | "working" | "stopping";

/** A subject is a run, a measurement or an optimization. The prefix of its id says which. */
export type EntryBody =
  | { type: "prompt"; text: string; author: Actor }
  | { type: "agent"; message: Message }
  | { type: "card"; subjectId: string; isFromAgent: boolean }
  | { type: "report"; subjectId: string; attempt: number; text: string; wakes: boolean }
  | { type: "stopped"; by: string }
  /** Why a turn ended without a reply, and the settings that can mend it. */
  | { type: "problem"; text: string; remedy?: "models" | "project" };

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
