import type { ReactNode } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { cn } from "@/app/_ui/cn";
import { CopyButton } from "@/app/_ui/copy-button";
import { Disclosure } from "@/app/_ui/disclosure";
import { LongText } from "@/app/_ui/long-text";
import { RelativeTime } from "@/app/_ui/relative-time";
import type { Message } from "@/server/core/agents/conversation";
import type { Entry } from "@/server/core/sessions/session-view";

interface PromptProps {
  prompt: Extract<Entry, { type: "prompt" }>;
  /** Given while it waits in the queue. */
  queueNote?: ReactNode;
}

export function Prompt({ prompt: { text, author }, queueNote }: PromptProps): ReactNode {
  const isOwn = useWorkspace().viewer.id === author.id;
  return (
    <div className="mt-3 mb-1 flex flex-col items-end gap-1 first:mt-0">
      {!isOwn && <p className="px-1 text-xs text-fg-subtle">{author.name}</p>}
      <div
        className={cn(
          "max-w-[85%] rounded-2xl px-3.5 py-2 text-base",
          queueNote ? "border border-dashed border-line-strong text-fg-muted" : "bg-muted",
        )}
      >
        <LongText text={text} />
      </div>
      {queueNote}
    </div>
  );
}

/** The same while it streams and once it is stored, so that nothing jumps between the two. */
export function ReplyText({ text }: { text: string }): ReactNode {
  return (
    <div className="text-base">
      <LongText text={text} format="markdown" foldAt={Infinity} />
    </div>
  );
}

export function Reply(props: { message: Extract<Message, { role: "assistant" }>; at: string }): ReactNode {
  const { text, reasoning, toolCalls, incomplete } = props.message;
  return (
    <div className="group space-y-1">
      {reasoning && (
        <div data-fold>
          <Disclosure summary="Reasoning">
            <LongText text={reasoning} format="markdown" />
          </Disclosure>
        </div>
      )}
      <ReplyText text={text} />
      {toolCalls.length === 0 && !incomplete && (
        <div className="-mb-3 -ml-1.5 flex items-center gap-1 text-xs text-fg-subtle group-focus-within:opacity-100 group-hover:opacity-100 pointer-fine:opacity-0">
          <CopyButton text={text} label="Copy the reply" />
          <RelativeTime time={props.at} />
        </div>
      )}
    </div>
  );
}
