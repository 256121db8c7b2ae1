import { Bot, CircleX, SearchX } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { AgentTree } from "@/app/_runs/agent-tree";
import { AskPhaseAgain } from "@/app/_runs/ask-again";
import { withSteps } from "@/app/_runs/step-rows";
import { timeScale } from "@/app/_runs/time-scale";
import { WaterfallLegend } from "@/app/_runs/waterfall";
import { Button } from "@/app/_ui/button";
import { EmptyState } from "@/app/_ui/empty-state";
import { Kbd } from "@/app/_ui/kbd";
import { useNow } from "@/app/_ui/use-now";
import { isLive } from "@/server/core/runs/run-status";
import type { CallSummary, RunSummary } from "@/server/core/runs/run-view";
import type { ScriptPhase } from "@/server/core/runs/script-protocol";
import type { StepSummary } from "@/server/core/runs/step-view";
import { DAY_MS } from "@/server/core/time";
import { InspectorSplit } from "./inspector-split";
import { TabCard, TabSearch } from "@/app/_runs/tab-card";
import { breaksOf, type History } from "./use-history";
import { useRunParams } from "@/app/_runs/use-run-params";

const KEYS = [
  { keys: ["j", "k"], action: "rows" },
  { keys: ["f"], action: "next failure" },
  { keys: ["[", "]"], action: "runs" },
  { keys: ["Esc"], action: "close" },
];

interface AgentsTabProps {
  run: RunSummary;
  calls: CallSummary[];
  steps: StepSummary[];
  history: History;
  /** The script's phases, while some may be yet to come. */
  phases: ScriptPhase[] | undefined;
}

export function AgentsTab({ run, calls, steps, history, phases }: AgentsTabProps): ReactNode {
  const [{ agent, search, failed }, setParams] = useRunParams();
  const clockMs = useNow(isLive(run.status) ? 1000 : DAY_MS);
  const nowMs = run.endedAt === null ? clockMs : Date.parse(run.endedAt);
  const rows = useMemo(() => withSteps(calls, steps), [calls, steps]);
  const scale = useMemo(() => timeScale(rows, breaksOf(history), nowMs), [rows, history, nowMs]);
  const isFiltered = failed || search !== "";
  const shown = useMemo(() => rows.filter((call) => matches(call, search, failed)), [rows, search, failed]);
  const declared = useMemo(
    () => (isFiltered ? [] : (phases?.map(({ title }) => title) ?? [])),
    [phases, isFiltered],
  );

  const tools = (
    <>
      <TabSearch label="Find an agent" />
      <Button
        size="sm"
        variant="ghost"
        icon={CircleX}
        aria-pressed={failed}
        className="aria-pressed:bg-danger-soft aria-pressed:text-danger"
        onClick={() => void setParams({ failed: !failed })}
      >
        Failed only
      </Button>
      <AskPhaseAgain run={run} calls={calls} />
      <p className="ml-auto flex gap-3 pr-1.5 text-xs text-fg-subtle @max-4xl:hidden">
        {KEYS.map(({ keys, action }) => (
          <span key={action} className="flex items-center gap-1">
            {keys.map((key) => (
              <Kbd key={key}>{key}</Kbd>
            ))}
            {action}
          </span>
        ))}
      </p>
    </>
  );
  return (
    <InspectorSplit callId={agent} onClose={() => void setParams({ tab: "agents", agent: null })}>
      <TabCard tools={tools}>
        {shown.length > 0 ? (
          <>
            <AgentTree
              key={String(isFiltered)}
              calls={shown}
              declaredPhases={declared}
              scale={scale}
              nowMs={nowMs}
              selectedId={agent}
              onSelect={(id) => void setParams({ tab: "agents", agent: id })}
            />
            <WaterfallLegend />
          </>
        ) : isFiltered ? (
          <EmptyState
            icon={SearchX}
            title="No agents match"
            action={
              <Button onClick={() => void setParams({ search: null, failed: null })}>Clear filters</Button>
            }
          />
        ) : (
          <EmptyState
            icon={Bot}
            title={isLive(run.status) ? "No agent has started yet" : "No agents were started"}
          />
        )}
      </TabCard>
    </InspectorSplit>
  );
}

function matches(
  { label, phase, status, category }: CallSummary,
  search: string,
  onlyFailed: boolean,
): boolean {
  if (onlyFailed && status !== "failed") return false;
  return search === "" || `${phase} ${label} ${category ?? ""}`.toLowerCase().includes(search.toLowerCase());
}
