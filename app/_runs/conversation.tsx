"use client";

import { Info, MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import { Callout } from "@/app/_ui/callout";
import { cn } from "@/app/_ui/cn";
import { Disclosure } from "@/app/_ui/disclosure";
import { LongText } from "@/app/_ui/long-text";
import { jsonText } from "@/app/_ui/value-view";
import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { isSteering, type SteeringMessage } from "@/server/core/agents/steering";
import { isRecord } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";

type ToolResult = Extract<Message, { role: "tool" }>;

const REPLY_FOLD_CHARACTERS = 20_000;

/** It asks the server nothing, so a public page can show it too. */
export function Conversation(props: { messages: readonly Message[]; className?: string }): ReactNode {
  const { messages, className } = props;
  return (
    <div className={cn("flex min-w-0 flex-col gap-2", className)}>
      {messages.map((message, index) => (
        <Entry key={index} message={message} resultOf={(call) => findResult(messages, index, call)} />
      ))}
    </div>
  );
}

/** Some providers use a call's id again in a later turn, so its result is the first one after it. */
function findResult(messages: readonly Message[], after: number, call: ToolCall): ToolResult | undefined {
  return messages.find(
    (message, index): message is ToolResult =>
      index > after && message.role === "tool" && message.callId === call.id,
  );
}

interface EntryProps {
  message: Message;
  resultOf: (call: ToolCall) => ToolResult | undefined;
}

function Entry({ message, resultOf }: EntryProps): ReactNode {
  switch (message.role) {
    case "user":
      if (isSteering(message)) return <SentMessage message={message} />;
      return (
        <div className="rounded-lg bg-muted px-3 py-2">
          <LongText text={message.text} />
        </div>
      );
    case "assistant":
      return (
        <>
          {message.reasoning && (
            <Disclosure summary="Reasoning">
              <LongText text={message.reasoning} format="markdown" />
            </Disclosure>
          )}
          {message.text.trim() && (
            <LongText text={message.text} format="markdown" foldAt={REPLY_FOLD_CHARACTERS} />
          )}
          {message.incomplete && <Notice text="This reply was cut short." />}
          {message.toolCalls.map((call, index) => (
            <ToolUse key={index} call={call} result={resultOf(call)} />
          ))}
        </>
      );
    case "rejected":
      return (
        <Callout tone="warning" title={`Try ${message.try} was rejected`}>
          <ul className="list-disc pl-4">
            {message.errors.map((error, index) => (
              <li key={index}>{error}</li>
            ))}
          </ul>
          <Disclosure summary="The rejected answer">
            <LongText text={message.answer} format="code" />
          </Disclosure>
        </Callout>
      );
    case "summary":
      return (
        <Disclosure summary="The conversation so far was summarized, to make room">
          <LongText text={message.text} format="markdown" />
        </Disclosure>
      );
    case "notice":
      return <Notice text={message.text} />;
    case "tool":
      return null;
  }
}

/** `note` says why the agent has not read it. */
export function SentMessage({ message, note }: { message: SteeringMessage; note?: string }): ReactNode {
  return (
    <div className={cn("space-y-1 rounded-lg border px-3 py-2", note ? "border-dashed" : "bg-muted")}>
      <p className="flex gap-1.5 text-xs/5 text-fg-muted wrap-anywhere">
        <MessageSquare className="mt-[3px] size-3.5 shrink-0" />
        <span>
          From <span className="font-medium text-fg">{message.steering.by}</span>
          {note && ` · ${note}`}
        </span>
      </p>
      <LongText text={message.text} />
    </div>
  );
}

function Notice({ text }: { text: string }): ReactNode {
  return (
    <p className="flex gap-1.5 text-xs/5 text-fg-subtle wrap-anywhere">
      <Info className="mt-[3px] size-3.5 shrink-0" />
      {text}
    </p>
  );
}

export function ToolUse({ call, result }: { call: ToolCall; result?: ToolResult }): ReactNode {
  const subject = isRecord(call.input)
    ? Object.values(call.input).find((value) => typeof value === "string")
    : "";
  const summary = (
    <>
      <span className="shrink-0 font-mono text-xs font-medium text-fg">{call.name}</span>
      <span className="min-w-0 flex-1 truncate font-mono text-xs">{truncate(subject ?? "", 200)}</span>
      {result?.images && <Badge>Image</Badge>}
      {result?.isError && <Badge tone="danger">Error</Badge>}
    </>
  );
  return (
    <Disclosure summary={summary} className="rounded-md border bg-surface px-2">
      <LongText text={jsonText(call.input)} format="code" />
      {result && <LongText text={result.output || "(no output)"} format="code" />}
      {result?.images?.map(({ mediaType, data }, index) => (
        <img
          key={index}
          src={`data:${mediaType};base64,${data}`}
          alt={`What ${call.name} showed`}
          className="max-h-96 max-w-full rounded-md border"
        />
      ))}
    </Disclosure>
  );
}
