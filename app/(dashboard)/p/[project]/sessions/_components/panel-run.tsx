import { useQuery } from "@tanstack/react-query";
import { Braces } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { AgentInspector } from "@/app/_runs/agent-inspector";
import { LogTab } from "@/app/_runs/log-tab";
import { ResultTab } from "@/app/_runs/result-tab";
import { DeleteRun, RunControls } from "@/app/_runs/run-controls";
import { Elapsed, TallyBar } from "@/app/_runs/run-figures";
import { RunNotice } from "@/app/_runs/run-notice";
import { withSteps } from "@/app/_runs/step-rows";
import { useFollowRetry } from "@/app/_runs/use-follow-retry";
import { StatusBadge } from "@/app/_work/status-badge";
import { ScriptTab } from "@/app/_runs/script-tab";
import { type LiveRun, useLiveRun } from "@/app/_runs/use-live-run";
import { useRunParams } from "@/app/_runs/use-run-params";
import { ButtonLink } from "@/app/_ui/button";
import { EmptyState } from "@/app/_ui/empty-state";
import { QueryState } from "@/app/_ui/query-state";
import { TabPanel, Tabs } from "@/app/_ui/tabs";
import { formatUsd } from "@/server/core/text/format";
import { describeTally } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { PanelAgents } from "./panel-agents";

/** The tabs are cards on the run's page. Here they reach the panel's edges. */
const TAB = "flex min-h-0 flex-1 flex-col outline-none *:rounded-none *:border-0 *:shadow-none";

export function PanelRun({ runId }: { runId: string }): ReactNode {
  const query = useLiveRun(runId);
  const [{ agent }, setParams] = useRunParams();
  useFollowRetry(query.data, agent, (retryId) => void setParams({ agent: retryId }));
  if (agent !== null) {
    return (
      <div className="p-4">
        <AgentInspector callId={agent} onClose={() => void setParams({ agent: null })} />
      </div>
    );
  }
  return (
    <QueryState query={query}>
      {(live) => (
        <div className="flex h-full min-h-120 flex-col">
          <Summary live={live} isStale={query.isStale} />
          <RunTabs live={live} />
        </div>
      )}
    </QueryState>
  );
}

function Summary({ live, isStale }: { live: LiveRun; isStale: boolean }): ReactNode {
  const { run } = live;
  return (
    <div className="space-y-2.5 px-4 pt-3 pb-2">
      <div className="flex flex-wrap items-center gap-1.5">
        <StatusBadge status={run.status} dryRun={run.dryRun} />
        <ButtonLink variant="ghost" size="sm" href={`/runs/${run.id}`} prefetch={false} className="ml-auto">
          {run.status === "awaiting-approval" ? "Open plan" : "Open run"}
        </ButtonLink>
        <RunControls run={run} size="sm" />
        <DeleteRun run={run} size="sm" />
      </div>
      {run.startedAt !== null && (
        <>
          <TallyBar tally={run.agents} />
          <p className="text-xs text-fg-muted tabular-nums">
            {describeTally(run.agents)} · cost {formatUsd(run.usage.costUsd)} · <Elapsed {...run} />
          </p>
        </>
      )}
      {run.deletedAt === null ? <RunNotice live={live} isStale={isStale} /> : <p>This run was deleted.</p>}
    </div>
  );
}

function RunTabs({ live: { run, calls, steps } }: { live: LiveRun }): ReactNode {
  const [{ tab }, setParams] = useRunParams();
  const hasResult = run.deletedAt === null && (run.status === "completed" || run.status === "partial");
  const tabs = [
    { value: "agents", label: "Agents", count: calls.length },
    { value: "log", label: "Log" },
    { value: "result", label: "Result" },
    { value: "script", label: "Script" },
  ] as const;
  return (
    <Tabs
      label="Parts of the run"
      tabs={tabs}
      value={tabs.find(({ value }) => value === tab)?.value ?? "agents"}
      onValueChange={(value) => void setParams({ tab: value, line: null, search: null })}
      className="flex min-h-0 flex-1 flex-col"
      listClassName="px-4"
    >
      <TabPanel value="agents" className={TAB}>
        <PanelAgents
          runId={run.id}
          calls={withSteps(calls, steps)}
          onOpen={(agent) => void setParams({ agent })}
        />
      </TabPanel>
      <TabPanel value="log" className={TAB}>
        <LogTab run={run} attempt={run.attempt} />
      </TabPanel>
      <TabPanel value="result" className={TAB}>
        {hasResult ? <ResultTab run={run} /> : <EmptyState icon={Braces} title="No result" />}
      </TabPanel>
      <TabPanel value="script" className={TAB}>
        <PinnedScript run={run} />
      </TabPanel>
    </Tabs>
  );
}

function PinnedScript({ run }: { run: RunSummary }): ReactNode {
  const script = useQuery(useTRPC().runs.script.queryOptions({ id: run.id }));
  return (
    <QueryState query={script}>{(pinned) => <ScriptTab script={pinned} error={run.error} />}</QueryState>
  );
}
