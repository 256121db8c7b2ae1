"use client";

import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import { Hourglass, MessageSquare, Wrench, X } from "lucide-react";
import type { ReactNode } from "react";
import { type ApiOutputs, useTRPCClient } from "@/app/_client/trpc";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Disclosure } from "@/app/_ui/disclosure";
import { Fact, Facts } from "@/app/_ui/facts";
import { LongText } from "@/app/_ui/long-text";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { jsonText } from "@/app/_ui/value-view";
import { FAILURE_CAUSES } from "@/server/core/agents/agent-outcome";
import type { Message } from "@/server/core/agents/conversation";
import { isSteering, unreadOf } from "@/server/core/agents/steering";
import { CATEGORY_GUIDES } from "@/server/core/categories/category";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { OPEN_CALL_STATUSES } from "@/server/core/runs/run-status";
import type { CallSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { CancelAgent, RetryAgent, SteerAgent } from "./agent-controls";
import { AskAgentAgain } from "./ask-again";
import { BranchChanges } from "./branch-changes";
import { CallStatusBadge, describeRepair } from "./call-status";
import { Conversation, SentMessage } from "./conversation";
import { ExcerptView } from "./excerpt-view";
import { InspectorPart as Part } from "./inspector-part";
import { ReuseNote } from "./reuse-note";
import { describeTokens, Elapsed } from "./run-figures";
import { WaitText } from "./run-notice";
import { StepInspector } from "./step-inspector";
import { isStepId } from "./step-rows";
import { DryRunBadge } from "@/app/_work/status-badge";

type Agent = ApiOutputs["runs"]["agent"];

const REFRESH_MS = 1000;
const PROMPT_FOLD_CHARACTERS = 320;

/** Follows an agent while it works, fetching only the messages that are new. */
function useAgent(callId: string): UseQueryResult<Agent> {
  const api = useTRPCClient();
  const cache = useQueryClient();
  return useQuery({
    queryKey: ["agent", callId],
    async queryFn({ queryKey, signal }) {
      const known = cache.getQueryData<Agent>(queryKey)?.messages ?? [];
      const agent = await api.runs.agent.query({ callId, fromMessage: known.length }, { signal });
      return { ...agent, messages: [...known, ...agent.messages] };
    },
    refetchInterval: ({ state }) => (state.data && isOpen(state.data.call) ? REFRESH_MS : false),
  });
}

function isOpen(call: CallSummary): boolean {
  return OPEN_CALL_STATUSES.includes(call.status);
}

/** All about one agent or step. It has no padding and does not scroll: that is up to the pane or dialog around it. */
export function AgentInspector({ callId, onClose }: { callId: string; onClose?: () => void }): ReactNode {
  return (
    <div className="relative min-w-0">
      {isStepId(callId) ? <StepInspector stepId={callId} /> : <FollowedAgent callId={callId} />}
      {onClose && (
        <Button
          variant="ghost"
          size="sm"
          icon={X}
          aria-label={isStepId(callId) ? "Close the step" : "Close the agent"}
          className="absolute -top-0.5 -right-1"
          onClick={onClose}
        />
      )}
    </div>
  );
}

function FollowedAgent({ callId }: { callId: string }): ReactNode {
  return (
    <QueryState query={useAgent(callId)}>{(agent) => <AgentDetails key={callId} agent={agent} />}</QueryState>
  );
}

function AgentDetails({ agent }: { agent: Agent }): ReactNode {
  const { call, prompt, schema, answer, messages } = agent;
  const repair = describeRepair(call);
  const exchange = afterPrompt(messages);
  const unreadNote = isOpen(call) ? "not read yet" : "never read: the agent ended first";
  return (
    <div className="space-y-4">
      <header className="space-y-1.5">
        <h2 className="pr-8 text-base font-semibold wrap-anywhere">{call.label}</h2>
        <div className="flex flex-wrap items-center gap-1.5">
          <CallStatusBadge call={call} />
          {agent.dryRun && <DryRunBadge />}
          {repair && (
            <Badge tone="warning" icon={Wrench}>
              {repair}
            </Badge>
          )}
          {messages.some(isSteering) && <Badge icon={MessageSquare}>Steered</Badge>}
          <span className="grow basis-24 one-line text-fg-subtle">in {call.phase}</span>
          {agent.canRetry && <RetryAgent call={call} />}
          {isOpen(call) && <CancelAgent call={call} />}
          {agent.canAskAgain && !agent.dryRun && (
            <AskAgentAgain projectId={agent.projectId} runId={agent.runId} callId={call.id} />
          )}
        </div>
      </header>
      {call.status === "failed" && (
        <Callout tone="danger" title={call.cause && FAILURE_CAUSES[call.cause]}>
          {call.error}
          {call.category && call.cause !== "cancelled" && (
            <p className="mt-2 border-t border-danger/20 pt-2 text-fg-muted">
              <span className="font-mono text-xs font-medium text-fg">{call.category}</span>{" "}
              {CATEGORY_GUIDES[call.category].strategy}
            </p>
          )}
        </Callout>
      )}
      {call.waitingFor !== null && (
        <Callout tone="warning" icon={Hourglass}>
          <WaitText call={call} />
        </Callout>
      )}
      <ReuseNote call={call} hasOrigin={agent.hasOrigin} />
      <AgentFacts call={call} />
      {agent.earlierTry && (
        <Disclosure summary={`${agent.earlierTry.by} had it start over. The earlier try`}>
          <EarlierTry callId={agent.earlierTry.callId} />
        </Disclosure>
      )}
      {answer && (
        <Part title="Answer">
          <ExcerptView excerpt={answer} />
        </Part>
      )}
      {call.branch && (
        <Part title="Kept branch">
          <BranchChanges callId={call.id} branch={call.branch} />
        </Part>
      )}
      <Part title="Prompt">
        <div className="rounded-lg bg-muted px-3 py-2">
          <LongText text={jsonText(prompt.value)} foldAt={PROMPT_FOLD_CHARACTERS} />
        </div>
        {schema && (
          <Disclosure summary="Answer schema">
            <LongText text={jsonText(schema)} format="code" />
          </Disclosure>
        )}
      </Part>
      <Part title="Conversation">
        {exchange.length > 0 ? (
          <Conversation messages={exchange} />
        ) : (
          <p className="text-fg-subtle">{isOpen(call) ? "No reply yet." : "The model never replied."}</p>
        )}
        {unreadOf(agent.unread, messages).map((message) => (
          <SentMessage key={message.steering.number} message={message} note={unreadNote} />
        ))}
        {isOpen(call) && <SteerAgent callId={call.id} refusal={agent.whyNotSteer} />}
      </Part>
    </div>
  );
}

/** The first message is the prompt, which has its own place. */
function afterPrompt(messages: Message[]): Message[] {
  return messages[0]?.role === "user" ? messages.slice(1) : messages;
}

function EarlierTry({ callId }: { callId: string }): ReactNode {
  return (
    <QueryState query={useAgent(callId)}>
      {({ call, messages }) => (
        <div className="space-y-3 border-l-2 pl-3">
          <AgentFacts call={call} />
          {call.error && <Callout tone="danger">{call.error}</Callout>}
          {call.branch && <BranchChanges callId={call.id} branch={call.branch} />}
          <Conversation messages={afterPrompt(messages)} />
        </div>
      )}
    </QueryState>
  );
}

function AgentFacts({ call }: { call: CallSummary }): ReactNode {
  if (call.startedAt === null) return null;
  return (
    <Facts>
      {call.model && <Fact label="Model">{call.model}</Fact>}
      <Fact label="Tokens">{describeTokens(call.usage)}</Fact>
      <Fact label="Cost">
        {formatUsd(call.usage.costUsd)} for {count(call.turns, "turn")}
        {call.tries > 1 && `, with ${call.tries} tries at the answer`}
      </Fact>
      <Fact label="Time">
        {call.status === "queued" ? "Interrupted" : <Elapsed {...call} />}
        {call.waitedMs >= 1000 && `, ${formatDuration(call.waitedMs)} of it waiting`}
        {call.lastActivityAt && (
          <span className="text-fg-subtle">
            {" "}
            · last activity <RelativeTime time={call.lastActivityAt} />
          </span>
        )}
      </Fact>
    </Facts>
  );
}
