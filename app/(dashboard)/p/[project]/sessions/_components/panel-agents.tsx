import { Bot } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { StepIcon } from "@/app/_runs/agent-tree-rows";
import { CallStateIcon, stateOf } from "@/app/_runs/call-status";
import { groupByPhase } from "@/app/_runs/phases";
import { totalTokens } from "@/app/_runs/run-figures";
import type { TreeCall } from "@/app/_runs/step-rows";
import { EmptyState } from "@/app/_ui/empty-state";
import { formatTokens } from "@/server/core/text/format";
import { RUN_DEFAULTS } from "@/server/core/runs/run-options";
import { count } from "@/server/core/text/text";

/** The run's page scrolls through any number. */
const LISTED_AGENTS = RUN_DEFAULTS.maxAgents;

interface PanelAgentsProps {
  runId: string;
  calls: TreeCall[];
  onOpen: (callId: string) => void;
}

export function PanelAgents({ runId, calls, onOpen }: PanelAgentsProps): ReactNode {
  if (calls.length === 0) return <EmptyState icon={Bot} title="No agent has started" />;
  return (
    <div className="relative space-y-3 overflow-y-auto px-2 py-3">
      {groupByPhase(calls.slice(0, LISTED_AGENTS)).map((phase) => (
        <div key={phase.title} role="group" aria-label={phase.title}>
          <p className="one-line px-2 pb-0.5 text-xs font-medium text-fg-subtle">{phase.title}</p>
          {phase.calls.map((call) => (
            <button
              key={call.id}
              type="button"
              className="flex w-full gap-2 rounded-md px-2 py-1.5 text-left hover:bg-muted [&>svg]:mt-[3px]"
              onClick={() => onOpen(call.id)}
            >
              <CallStateIcon state={stateOf(call)} />
              <StepIcon call={call} />
              <span className="min-w-0 flex-1">
                <span className="block one-line">{call.label}</span>
                <span className="flex justify-between gap-3 text-xs text-fg-subtle tabular-nums">
                  <span className="one-line">
                    {call.step ? call.step.outcome : (call.model ?? "No model yet")}
                  </span>{" "}
                  {!call.step && (
                    <span className="shrink-0">{formatTokens(totalTokens(call.usage))} tokens</span>
                  )}
                </span>
              </span>
            </button>
          ))}
        </div>
      ))}
      {calls.length > LISTED_AGENTS && (
        <Link href={`/runs/${runId}?tab=agents`} prefetch={false} className="link mx-2">
          {count(calls.length - LISTED_AGENTS, "more agent")}
        </Link>
      )}
    </div>
  );
}
