import { useMutation } from "@tanstack/react-query";
import { ArrowDown, WifiOff } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useKeptText } from "@/app/_client/use-kept-text";
import { describeTokens } from "@/app/_runs/run-figures";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { formatUsd } from "@/server/core/text/format";
import type { SessionChanges } from "@/server/core/sessions/session-view";
import { Composer } from "./composer";
import { OpenTurn } from "./open-turn";
import { SessionChoices } from "./session-choices";
import { SessionFrame } from "./session-frame";
import { SessionMenu } from "./session-menu";
import { Transcript } from "./transcript";
import { useFollowEnd } from "./use-follow-end";

interface ChatProps {
  live: SessionChanges;
  isStale: boolean;
  onSent: () => unknown;
}

export function Chat({ live, isStale, onSent }: ChatProps): ReactNode {
  const { session, entries } = live;
  const { id, status, usage } = session;
  const trpc = useTRPC();
  const pane = useRef<HTMLDivElement>(null);
  const { isAway, follow } = useFollowEnd(pane);
  const [text, setText] = useKeptText(`message:${id}`);
  const change = useMutation(trpc.sessions.change.mutationOptions({ scope: { id } }));
  const stop = useMutation(trpc.sessions.stop.mutationOptions());
  // One scope keeps messages in the order in which they were typed, behind any change of model.
  const send = useMutation(
    trpc.sessions.send.mutationOptions({
      scope: { id },
      meta: { changesNothing: true },
      onSuccess: () => void onSent(),
    }),
  );
  function sendMessage(message: string): Promise<unknown> {
    follow();
    return send.mutateAsync({ to: { sessionId: id }, text: message });
  }

  const actions = (
    <>
      {usage.inputTokens + usage.outputTokens > 0 && (
        <p
          className="px-1 text-xs whitespace-nowrap text-fg-subtle tabular-nums"
          title="This chat alone. Each run shows its own cost."
        >
          <span className="@max-2xl:hidden">{describeTokens(usage)} · </span>
          {usage.costUsd === null && "cost "}
          {formatUsd(usage.costUsd)}
        </p>
      )}
      <SessionMenu session={session} />
    </>
  );
  return (
    <SessionFrame title={session.title} sessionId={id} choices={session} actions={actions}>
      <div className="relative min-h-0 flex-1">
        <div
          ref={pane}
          role="region"
          aria-label="Conversation"
          tabIndex={0}
          className="relative h-full overflow-y-auto -outline-offset-2"
        >
          <div className="mx-auto flex w-full max-w-3xl flex-col gap-3 px-4 py-6 sm:px-6">
            <Transcript sessionId={id} entries={entries} isIdle={status === "idle"} />
            {status !== "idle" && <OpenTurn live={live} />}
            {isStale && (
              <Callout tone="warning" icon={WifiOff}>
                The server is not answering. Nothing is lost, and this page catches up when it is back.
              </Callout>
            )}
          </div>
        </div>
        {isAway && (
          <Button
            size="sm"
            icon={ArrowDown}
            className="absolute bottom-3 left-1/2 -translate-x-1/2 rounded-full shadow-overlay"
            onClick={follow}
          >
            Latest
          </Button>
        )}
      </div>
      <Composer
        text={text}
        onTextChange={setText}
        onSend={sendMessage}
        onStop={status === "idle" ? undefined : () => stop.mutate({ id })}
      >
        <SessionChoices value={session} onChange={(choice) => change.mutate({ id, ...choice })} />
      </Composer>
    </SessionFrame>
  );
}
