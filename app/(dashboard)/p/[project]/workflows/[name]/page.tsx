"use client";

import { useQuery } from "@tanstack/react-query";
import { useParams } from "next/navigation";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import {
  OriginBadge,
  ProblemBadge,
  type Workflow,
} from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";
import { statusOf } from "@/app/_client/describe-error";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { Callout } from "@/app/_ui/callout";
import { NotFoundState } from "@/app/_ui/not-found-state";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { TabPanel, Tabs } from "@/app/_ui/tabs";
import { RecentRuns } from "./_components/recent-runs";
import { ScriptPanel } from "./_components/script-panel";
import { useDraft } from "./_components/use-draft";
import { VersionsPanel } from "./_components/versions-panel";

const TABS = [
  { value: "script", label: "Script" },
  { value: "versions", label: "Versions" },
  { value: "runs", label: "Runs" },
] as const;

const tabParser = parseAsStringLiteral(TABS.map(({ value }) => value)).withDefault("script");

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
        {(found) => <WorkflowView key={`${found.origin}:${found.path ?? ""}`} workflow={found} />}
      </QueryState>
    </PageBody>
  );
}

function WorkflowView({ workflow }: { workflow: Workflow }): ReactNode {
  const project = useProject();
  const [tab, setTab] = useQueryState("tab", tabParser);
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
        description={[workflow.description, workflow.whenToUse].filter(Boolean).join(" ")}
        status={
          <>
            <OriginBadge {...workflow} />
            <ProblemBadge {...workflow} />
          </>
        }
      />
      {workflow.hiddenBy && <Callout>Running this name runs {workflow.hiddenBy}, which comes first.</Callout>}
      <Tabs
        label="Workflow"
        tabs={TABS}
        value={tab}
        onValueChange={(value) => void setTab(value)}
        className="space-y-5"
      >
        <TabPanel value="script" tabIndex={-1}>
          <ScriptPanel workflow={workflow} draft={draft} />
        </TabPanel>
        <TabPanel value="versions" tabIndex={-1}>
          <VersionsPanel workflow={workflow} onRestore={restore} />
        </TabPanel>
        <TabPanel value="runs" tabIndex={-1}>
          <RecentRuns name={workflow.runName} />
        </TabPanel>
      </Tabs>
    </>
  );
}
