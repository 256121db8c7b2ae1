import type { AgentOutcome } from "@/server/core/agents/agent-outcome";
import { isMusterError } from "@/server/core/errors";
import type { EntryBody } from "@/server/core/sessions/session-view";
import type { Lease } from "@/server/jobs/lease";
import type { Platform } from "@/server/platform/platform";
import { dropDraft } from "@/server/sessions/draft";
import { reviseSession, sessionTopic } from "@/server/sessions/session-store";
import { endTurn } from "@/server/sessions/turns";
import type { Driver, Slice } from "@/worker/drivers/driver";
import { Turn } from "./turn";

/** What closes a turn: nothing after a reply, or a problem. An unfinished turn stays open for the next drive. */
type Closing = EntryBody | null | "unfinished";

export const sessionDriver: Driver = { drive: driveSession, giveUp: failTurn };

async function driveSession(platform: Platform, lease: Lease, slice: Slice): Promise<"done" | "more"> {
  const found = await platform.db.session.findUnique({ where: { id: lease.id } });
  const session = found?.draftJson ? await lease.write((tx) => dropDraft(tx, lease.id)) : found;
  if (!session || session.status === "idle") return "done";
  if (session.status === "stopping") return closeTurn(platform, lease, null);
  const closing = await new Turn(platform, lease, session, slice).play().then(closingOf, (error: unknown) => {
    if (isMusterError(error)) return { type: "problem", text: error.message } as const;
    throw error;
  });
  return closeTurn(platform, lease, closing);
}

async function failTurn(platform: Platform, lease: Lease, message: string): Promise<void> {
  const text = `Muster could not go on with this turn. ${message}`;
  // The job is about to be left idle, so a turn that the queue opens would never be driven.
  while ((await closeTurn(platform, lease, { type: "problem", text })) === "more");
}

function closingOf(outcome: AgentOutcome): Closing {
  switch (outcome.status) {
    case "answered":
      return null;
    case "aborted":
      return "unfinished";
    case "failed":
      return { type: "problem", text: outcome.message };
    case "paused": {
      const { cause, message } = outcome.pause;
      const remedy = cause === "monthly-cap" ? "budget" : cause === "daily-cap" ? "project" : "models";
      return { type: "problem", text: message, remedy };
    }
  }
}

/** A Stop that came first wins. */
async function closeTurn(platform: Platform, lease: Lease, closing: Closing): Promise<"done" | "more"> {
  const { id } = lease;
  const open = await lease.write(async (tx) => {
    const session = await reviseSession(tx, id);
    if (session?.status === "stopping")
      await endTurn(tx, id, { type: "stopped", by: session.stoppedByName ?? "" });
    else if (session?.status === "working" && closing !== "unfinished") await endTurn(tx, id, closing);
    return tx.session.count({ where: { id, status: "working" } });
  });
  platform.signals.send(sessionTopic(id));
  return open > 0 ? "more" : "done";
}
