"use client";

import { SearchX } from "lucide-react";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { useProject } from "@/app/_client/workspace";
import { FirstRun } from "@/app/_runs/first-run";
import { NewRunButton } from "@/app/_runs/new-run-button";
import { Button } from "@/app/_ui/button";
import { EmptyState } from "@/app/_ui/empty-state";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import { FILTER_PARSERS, RunFilters, toConditions } from "./_components/run-filters";
import { RunList } from "./_components/run-list";

export default function RunsPage(): ReactNode {
  const { id: projectId } = useProject();
  const [filters, setFilters] = useQueryStates(FILTER_PARSERS);
  const isFiltered = Object.values(filters).some((value) => value !== null);
  const noMatches = (
    <EmptyState
      icon={SearchX}
      title="No runs match"
      action={<Button onClick={() => void setFilters(null)}>Clear filters</Button>}
    />
  );
  return (
    <PageBody className="gap-5">
      <PageHeader title="Runs" actions={<NewRunButton projectId={projectId} />} />
      <RunFilters projectId={projectId} filters={filters} onChange={setFilters} />
      <RunList
        conditions={toConditions(projectId, filters)}
        empty={isFiltered ? noMatches : <FirstRun projectId={projectId} />}
      />
    </PageBody>
  );
}
