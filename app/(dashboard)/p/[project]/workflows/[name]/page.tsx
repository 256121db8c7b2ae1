"use client";

import { useQuery } from "@tanstack/react-query";
import { Gauge, Play } from "lucide-react";
import { useParams } from "next/navigation";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { describeFile } from "@/app/(dashboard)/p/[project]/workflows/_components/library";
import {
  OriginBadge,
  ProblemBadge,
  type Workflow,
} from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";
import { statusOf } from "@/app/_client/describe-error";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { MeasureDialog } from "@/app/_measurements/measure-dialog";
import { OptimizeButton } from "@/app/_optimizations/optimize-dialog";
import { WorkflowOptimizations } from "@/app/_optimizations/workflow-optimizations";
import { StartRunDialog } from "@/app/_runs/start-run-dialog";
import { WorkflowSchedules } from "@/app/_schedules/workflow-schedules";
import { DefaultModels } from "@/app/_tuning/default-models";
import { SearchButton } from "@/app/_tuning/search-dialog";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { NotFoundState } from "@/app/_ui/not-found-state";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { TabPanel, Tabs } from "@/app/_ui/tabs";
import type { LeaderboardEntry } from "@/server/core/measurements/measurement-view";
import { DeleteButton } from "./_components/delete-button";
import { RecentRuns } from "./_components/recent-runs";
import { ReliabilityPanel } from "./_components/reliability-panel";
import { ScriptPanel } from "./_components/script-panel";
import { useDraft } from "./_components/use-draft";
import { VersionsPanel } from "./_components/versions-panel";

const TABS = [
  { value: "reliability", label: "Reliability" },
  { value: "script", label: "Script" },
  { value: "versions", label: "Versions" },
  { value: "runs", label: "Runs" },
  { value: "schedules", label: "Schedules" },
] as const;

/** A workflow.md is only ever run as trials. */
const MARKDOWN_TABS = [
  { value: "reliability", label: "Reliability" },
  { value: "script", label: "Definition" },
  { value: "versions", label: "Versions" },
  { value: "optimizations", label: "Optimizations" },
  { value: "schedules", label: "Schedules" },
] as const;

const tabParser = parseAsStringLiteral([...TABS, ...MARKDOWN_TABS].map(({ value }) => value));
const REFRESH_MS = 5000;

export default function WorkflowPage(): ReactNode {
  const projectId = useProject().id;
  const name = decodeURIComponent(useParams<{ name: string }>().name);
  const [file] = useQueryState("file");
  const workflow = useQuery(
    useTRPC().workflows.get.queryOptions({ projectId, name, path: file || undefined }),
  );
  if (!workflow.data && statusOf(workflow.error) === 404) return <NotFoundState />;
  return (
    <PageBody>
      <QueryState query={workflow}>
        {(found) => <RankedWorkflow key={`${found.origin}:${found.path ?? ""}`} workflow={found} />}
      </QueryState>
    </PageBody>
  );
}

function RankedWorkflow({ workflow }: { workflow: Workflow }): ReactNode {
  const key = { projectId: useProject().id, workflow: workflow.runName };
  const board = useQuery(
    useTRPC().measurements.leaderboard.queryOptions(key, { refetchInterval: REFRESH_MS }),
  );
  return (
    <QueryState query={board}>
      {(entries) => <WorkflowView workflow={workflow} entries={entries} />}
    </QueryState>
  );
}

function WorkflowView({ workflow, entries }: { workflow: Workflow; entries: LeaderboardEntry[] }): ReactNode {
  const project = useProject();
  const isScript = workflow.format === "script";
  const tabs = isScript ? TABS : MARKDOWN_TABS;
  // Chosen once, so that a measurement which ends does not take the editor away.
  const [firstTab] = useState<"script" | "reliability">(
    workflow.error || (isScript && entries.length === 0) ? "script" : "reliability",
  );
  const [chosenTab, setTab] = useQueryState("tab", tabParser);
  const tab = tabs.find(({ value }) => value === chosenTab)?.value ?? firstTab;
  const draft = useDraft(project.id, workflow);
  function restore(text: string): void {
    draft.edit(text);
    void setTab("script");
  }
  return (
    <>
      <PageHeader
        title={workflow.name}
        trail={[{ href: `/p/${project.slug}/workflows`, label: "Workflows" }]}
        description={
          describeFile(workflow) ?? [workflow.description, workflow.whenToUse].filter(Boolean).join(" ")
        }
        actions={
          <>
            <DeleteButton workflow={workflow} draft={draft} />
            <WorkflowActions workflow={workflow} hasRun={tab !== "script"} />
          </>
        }
        status={
          <>
            <OriginBadge {...workflow} />
            <ProblemBadge {...workflow} />
          </>
        }
      />
      {workflow.hiddenBy && <Callout>Running this name runs {workflow.hiddenBy}, which comes first.</Callout>}
      {!isScript && workflow.error && (
        <Callout tone="danger" title={workflow.path}>
          {workflow.error.message}
        </Callout>
      )}
      <DefaultModels projectId={project.id} workflow={workflow.runName} />
      <Tabs
        label="Workflow"
        tabs={tabs}
        value={tab}
        onValueChange={(value) => void setTab(value)}
        className="space-y-5"
      >
        <TabPanel value="reliability" tabIndex={-1}>
          <ReliabilityPanel workflow={workflow} entries={entries} />
        </TabPanel>
        <TabPanel value="script" tabIndex={-1}>
          <ScriptPanel workflow={workflow} draft={draft} />
        </TabPanel>
        <TabPanel value="versions" tabIndex={-1}>
          <VersionsPanel workflow={workflow} onRestore={restore} />
        </TabPanel>
        <TabPanel value="runs" tabIndex={-1}>
          <RecentRuns name={workflow.runName} />
        </TabPanel>
        <TabPanel value="optimizations" tabIndex={-1}>
          <WorkflowOptimizations projectId={project.id} workflow={workflow.runName} />
        </TabPanel>
        <TabPanel value="schedules" tabIndex={-1}>
          <WorkflowSchedules projectId={project.id} workflow={workflow.runName} />
        </TabPanel>
      </Tabs>
    </>
  );
}

/** The Script tab has a Run of its own, for the text in its editor. */
function WorkflowActions({ workflow, hasRun }: { workflow: Workflow; hasRun: boolean }): ReactNode {
  const projectId = useProject().id;
  const { name, path, format, origin, hiddenBy } = workflow;
  if (!useHasRole("member") || workflow.error) return null;
  return (
    <>
      {hasRun && format === "script" && origin !== "unsaved" && !hiddenBy && (
        <StartRunDialog
          projectId={projectId}
          workflow={{ name }}
          trigger={<Button icon={Play}>Run</Button>}
        />
      )}
      {format !== "script" && <SearchButton projectId={projectId} name={name} path={path} />}
      {format !== "script" && <OptimizeButton projectId={projectId} name={name} path={path} />}
      <MeasureDialog
        projectId={projectId}
        name={name}
        path={path ?? undefined}
        trigger={
          <Button variant={hasRun ? "primary" : "secondary"} icon={Gauge}>
            Measure
          </Button>
        }
      />
    </>
  );
}
