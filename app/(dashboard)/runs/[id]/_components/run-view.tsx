import { useQuery } from "@tanstack/react-query";
import { FlaskConical, History as HistoryIcon, Trash2 } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { FindingsTab } from "@/app/_findings/findings-tab";
import { tallyOf } from "@/app/_runs/phases";
import { RunNotice } from "@/app/_runs/run-notice";
import { useFollowRetry } from "@/app/_runs/use-follow-retry";
import type { LiveRun } from "@/app/_runs/use-live-run";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { PageBody } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { TabPanel, Tabs } from "@/app/_ui/tabs";
import { useHotkeys } from "@/app/_ui/use-hotkeys";
import { describeStatus, hasEnded } from "@/server/core/runs/run-status";
import type { CallSummary } from "@/server/core/runs/run-view";
import { AgentsTab } from "./agents-tab";
import { ChangesTab } from "./changes/changes-tab";
import { useChangeCount } from "./changes/use-change-count";
import { HistoryTab } from "./history-tab";
import { LogTab } from "@/app/_runs/log-tab";
import { ResultTab } from "@/app/_runs/result-tab";
import { RunHeader } from "./run-header";
import { RunStats } from "./run-stats";
import { ScriptTab } from "@/app/_runs/script-tab";
import { type History, useHistory } from "./use-history";
import { type RunTab, useRunParams } from "@/app/_runs/use-run-params";

const PANEL = "mt-3 flex min-h-0 flex-1 flex-col outline-none";

export function RunView({ live, isStale }: { live: LiveRun; isStale: boolean }): ReactNode {
  const { run } = live;
  const [params, setParams] = useRunParams();
  const history = useHistory(run);
  const script = useQuery(useTRPC().runs.script.queryOptions({ id: run.id }));
  const attempt = Math.min(params.attempt ?? run.attempt, run.attempt);
  const isLatest = attempt === run.attempt;
  const calls = useMemo(
    () => (isLatest ? live.calls : asInAttempt(live.calls, history, attempt)),
    [isLatest, live.calls, history, attempt],
  );
  const steps = useMemo(() => {
    const nextAt = history.find((event) => event.attempt === attempt + 1)?.at;
    return nextAt === undefined ? live.steps : live.steps.filter(({ queuedAt }) => queuedAt < nextAt);
  }, [live.steps, history, attempt]);
  useFollowRetry(live, isLatest ? params.agent : null, (agent) => void setParams({ agent }));

  const changes = useChangeCount(run);
  // A link to the changes opens them before they are counted.
  const tabs = tabsOf(live, isLatest, changes > 0 || params.tab === "changes" ? changes : null);
  const wanted = params.tab ?? (params.agent ? "agents" : null);
  const tab = (tabs.find(({ value }) => value === wanted) ?? tabs[0])?.value ?? "agents";
  useHotkeys({
    f() {
      const failure = nextFailure(calls, params.agent);
      if (failure) void setParams({ tab: "agents", agent: failure.id, search: null });
    },
    Escape: () => params.agent && void setParams({ tab, agent: null }),
  });

  return (
    <PageBody width="full" className="gap-3 sm:py-5 lg:h-full lg:min-h-160">
      <RunHeader run={run} attempt={attempt} script={script.data} />
      {run.startedAt !== null && (
        <RunStats run={run} calls={calls} tally={isLatest ? run.agents : tallyOf(calls)} />
      )}
      {isLatest ? (
        <Notices live={live} isStale={isStale} />
      ) : (
        <EarlierAttempt history={history} attempt={attempt} />
      )}
      <Tabs
        label="Parts of the run"
        tabs={tabs}
        value={tab}
        onValueChange={(value) => void setParams({ tab: value, line: null, search: null })}
        className="flex min-h-0 flex-col max-lg:h-[85dvh] lg:flex-1"
      >
        <TabPanel value="agents" className={PANEL}>
          <AgentsTab
            run={run}
            calls={calls}
            steps={steps}
            history={history}
            phases={isLatest && !hasEnded(run.status) ? script.data?.phases : undefined}
          />
        </TabPanel>
        <TabPanel value="findings" className={PANEL}>
          <FindingsTab run={run} />
        </TabPanel>
        <TabPanel value="result" className={PANEL}>
          <ResultTab run={run} />
        </TabPanel>
        <TabPanel value="changes" className={PANEL}>
          <ChangesTab run={run} />
        </TabPanel>
        <TabPanel value="log" className={PANEL}>
          <LogTab run={run} attempt={attempt} />
        </TabPanel>
        <TabPanel value="script" className={PANEL}>
          <QueryState query={script}>
            {(pinned) => <ScriptTab script={pinned} error={run.error} />}
          </QueryState>
        </TabPanel>
        <TabPanel value="history" className={PANEL}>
          <HistoryTab run={run} history={history} />
        </TabPanel>
      </Tabs>
    </PageBody>
  );
}

/** The first one is what the page opens on. */
function tabsOf(
  { run, calls }: LiveRun,
  isLatest: boolean,
  changes: number | null,
): { value: RunTab; label: string; count?: number }[] {
  const isKept = run.deletedAt === null;
  const hasResult = isKept && isLatest && (run.status === "completed" || run.status === "partial");
  const hasStarted = run.startedAt !== null;
  const { total = 0, fixed = 0 } = run.findings ?? {};
  const tabs = [
    { value: "findings", label: "Findings", count: total, isShown: hasResult && total + fixed > 0 },
    { value: "result", label: "Result", isShown: hasResult },
    { value: "agents", label: "Agents", count: calls.length, isShown: hasStarted },
    { value: "changes", label: "Changes", count: changes ?? 0, isShown: isLatest && changes !== null },
    { value: "log", label: "Log", isShown: hasStarted && isKept },
    { value: "script", label: "Script", isShown: true },
    { value: "history", label: "History", isShown: true },
  ] as const;
  return tabs.filter(({ isShown }) => isShown);
}

/** An answer that a later attempt reused was still new in the attempt that gave it. */
function asInAttempt(calls: CallSummary[], history: History, attempt: number): CallSummary[] {
  const startedAt = history.find((event) => event.attempt === attempt)?.at ?? "";
  return calls.map((call) => ({
    ...call,
    isReused: call.origin !== null || (call.isReused && (call.endedAt ?? "") < startedAt),
  }));
}

function nextFailure(calls: CallSummary[], selectedId: string | null): CallSummary | undefined {
  const failures = calls.filter(({ status }) => status === "failed");
  return failures[failures.findIndex(({ id }) => id === selectedId) + 1] ?? failures[0];
}

function Notices({ live, isStale }: { live: LiveRun; isStale: boolean }): ReactNode {
  const { deletedAt, dryRun, agents } = live.run;
  if (deletedAt !== null) {
    return (
      <Callout tone="neutral" icon={Trash2}>
        This run was deleted <RelativeTime time={deletedAt} />, with its result and log. Its agents&apos;
        conversations are kept.
      </Callout>
    );
  }
  return (
    <>
      <RunNotice live={live} isStale={isStale} />
      {dryRun && (
        <Callout tone="neutral" icon={FlaskConical}>
          This is a dry run: no model was asked, no command was run, no file was touched, and every answer
          {agents.reused > 0 && " that was not reused"} is a placeholder.
        </Callout>
      )}
    </>
  );
}

function EarlierAttempt({ history, attempt }: { history: History; attempt: number }): ReactNode {
  const [, setParams] = useRunParams();
  const end = history.findLast((event) => event.attempt === attempt);
  const action = (
    <Button size="sm" onClick={() => void setParams({ attempt: null })}>
      Show the latest
    </Button>
  );
  return (
    <Callout tone="neutral" icon={HistoryIcon} action={action}>
      This is attempt {attempt}
      {end && `, which ended as ${describeStatus(end.status)}`}. {end?.reason}
    </Callout>
  );
}
