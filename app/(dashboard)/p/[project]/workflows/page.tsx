"use client";

import { useQuery } from "@tanstack/react-query";
import { SearchX, Workflow } from "lucide-react";
import { parseAsString, useQueryState } from "nuqs";
import { type ReactNode, useRef } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Code } from "@/app/_ui/code-block";
import { EmptyState } from "@/app/_ui/empty-state";
import { Input } from "@/app/_ui/input";
import { PageBody, PageHeader, Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { useHotkeys } from "@/app/_ui/use-hotkeys";
import { NewWorkflowDialog } from "./_components/new-workflow-dialog";
import { WorkflowTable } from "./_components/workflow-table";

const REFRESH_MS = 10_000;

export default function WorkflowsPage(): ReactNode {
  const project = useProject();
  const canSave = useHasRole("member");
  const workflows = useQuery(
    useTRPC().workflows.list.queryOptions({ projectId: project.id }, { refetchInterval: REFRESH_MS }),
  );
  const [search, setSearch] = useQueryState("q", parseAsString.withDefault(""));
  const searchBox = useRef<HTMLInputElement>(null);
  useHotkeys({ "/": () => searchBox.current?.focus() });
  const actions = (
    <>
      <Input
        ref={searchBox}
        type="search"
        aria-label="Search workflows"
        placeholder="Search"
        className="w-48!"
        value={search}
        onChange={({ target }) => void setSearch(target.value)}
      />
      {canSave && <NewWorkflowDialog />}
    </>
  );
  return (
    <PageBody>
      <PageHeader
        title="Workflows"
        description="Scripts that you or an agent can run by name."
        actions={actions}
      />
      <QueryState query={workflows}>
        {(list) =>
          search.trim() ? (
            <Matches workflows={list} search={search} onClear={() => void setSearch(null)} />
          ) : (
            <Library workflows={list} />
          )
        }
      </QueryState>
    </PageBody>
  );
}

type Workflows = ApiOutputs["workflows"]["list"];

function Library({ workflows }: { workflows: Workflows }): ReactNode {
  const saved = workflows.filter(({ origin }) => origin !== "example");
  return (
    <>
      <Card>
        {saved.length > 0 ? (
          <WorkflowTable label="Saved workflows" workflows={saved} />
        ) : (
          <EmptyState icon={Workflow} title="No saved workflows yet">
            Ask a session&apos;s agent to save one, or start from an example below. Scripts in{" "}
            <Code>.openchamber/workflows</Code> and <Code>.claude/workflows</Code> appear here.
          </EmptyState>
        )}
      </Card>
      <Section
        title="Examples"
        description="These ship with Muster. Run one as it is, or save a copy to change it."
      >
        <Card>
          <WorkflowTable
            label="Examples"
            workflows={workflows.filter(({ origin }) => origin === "example")}
          />
        </Card>
      </Section>
    </>
  );
}

function Matches(props: { workflows: Workflows; search: string; onClear: () => void }): ReactNode {
  const wanted = props.search.trim().toLowerCase();
  const matches = props.workflows.filter(({ name, description }) =>
    [name, description].some((text) => text?.toLowerCase().includes(wanted)),
  );
  const clear = <Button onClick={props.onClear}>Clear search</Button>;
  return (
    <Card>
      {matches.length > 0 ? (
        <WorkflowTable label="Matching workflows" workflows={matches} />
      ) : (
        <EmptyState icon={SearchX} title="No workflow matches" action={clear} />
      )}
    </Card>
  );
}
