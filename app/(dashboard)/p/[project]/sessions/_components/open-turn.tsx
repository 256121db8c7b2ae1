import { useMutation } from "@tanstack/react-query";
import { FileText, LoaderCircle } from "lucide-react";
import { type ReactNode, useDeferredValue } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { PermissionRequests } from "@/app/_runtimes/permission-requests";
import { Callout } from "@/app/_ui/callout";
import { RelativeTime } from "@/app/_ui/relative-time";
import type { Entry, SessionChanges } from "@/server/core/sessions/session-view";
import { Prompt, ReplyText } from "./messages";

/** The reply as it streams, what the agent is doing, and what waits for it to finish. */
export function OpenTurn({ live }: { live: SessionChanges }): ReactNode {
  const { session, missingWorker, queued } = live;
  // Markdown is parsed anew for every draft, which must not hold up typing.
  const draft = useDeferredValue(session.draft);
  return (
    <>
      {session.draft && <ReplyText text={draft} />}
      {missingWorker ? (
        <Callout tone="warning">{missingWorker}</Callout>
      ) : (
        <p role="status" className="flex min-h-5 items-center gap-1.5 text-fg-subtle">
          <LoaderCircle className="size-3.5 shrink-0 animate-spin" />
          {describeActivity(live)}
          {session.waitingUntil && <RelativeTime time={session.waitingUntil} />}
        </p>
      )}
      <PermissionRequests subjectId={session.id} waits={[session.waitingFor]} />
      {queued.map((entry) => (
        <Queued key={entry.id} sessionId={session.id} entry={entry} />
      ))}
    </>
  );
}

function describeActivity({ session, entries }: SessionChanges): string {
  if (session.status === "stopping") return "Stopping…";
  if (session.waitingFor)
    return `Waiting for ${session.waitingFor}${session.waitingUntil ? ", which ends" : "…"}`;
  if (session.draft) return "Writing…";
  const last = entries.at(-1);
  const [call] = last?.type === "agent" && last.message.role === "assistant" ? last.message.toolCalls : [];
  return call ? `Using ${call.name}…` : "Thinking…";
}

function Queued({ sessionId, entry }: { sessionId: string; entry: Entry }): ReactNode {
  const withdraw = useMutation(useTRPC().sessions.withdraw.mutationOptions());
  const canWrite = useHasRole("member");
  if (entry.type !== "prompt") {
    return (
      <p className="flex items-center gap-1.5 text-xs text-fg-subtle">
        <FileText className="size-3.5" /> A report has arrived. It follows this reply.
      </p>
    );
  }
  const note = (
    <p className="flex gap-2 px-1 text-xs text-fg-subtle">
      Queued
      {canWrite && (
        <button
          type="button"
          className="link"
          onClick={() => withdraw.mutate({ id: sessionId, entryId: entry.id })}
        >
          Remove
        </button>
      )}
    </p>
  );
  return <Prompt prompt={entry} queueNote={note} />;
}
