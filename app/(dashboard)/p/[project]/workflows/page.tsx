"use client";

import { useQuery } from "@tanstack/react-query";
import { Gauge, SearchX } from "lucide-react";
import { parseAsString, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Code } from "@/app/_ui/code-block";
import { EmptyState } from "@/app/_ui/empty-state";
import { Input } from "@/app/_ui/input";
import { PageBody, PageHeader, Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import type { LeaderboardEntry } from "@/server/core/measurements/measurement-view";
import { AddExample } from "./_components/add-example";
import { Leaderboard } from "./_components/leaderboard";
import { joinLibrary, type Listed } from "./_components/library";
import { NewWorkflowDialog } from "./_components/new-workflow-dialog";
import { REAL_RUNS_POLLED, RealRunsTable } from "./_components/real-runs";
import { WorkflowTable } from "./_components/workflow-table";
import { MeasureAllDialog } from "@/app/_measurements/measure-dialog";
import type { RealRuns } from "@/server/core/runs/real-runs";

const POLLED = { refetchInterval: 10_000 };

export default function WorkflowsPage(): ReactNode {
  const trpc = useTRPC();
  const input = { projectId: useProject().id };
  const canSave = useHasRole("member");
  const scripts = useQuery(trpc.workflows.list.queryOptions(input, POLLED));
  // Finding these walks the project's folders, which is too much to do every few seconds.
  const files = useQuery(trpc.measurements.files.queryOptions(input));
  const board = useQuery(trpc.measurements.leaderboard.queryOptions(input, POLLED));
  const real = useQuery(trpc.usage.realRuns.queryOptions(input, REAL_RUNS_POLLED));
  const all = {
    data: scripts.data &&
      files.data &&
      board.data &&
      real.data && {
        library: joinLibrary(scripts.data, files.data),
        entries: board.data,
        realRuns: real.data,
      },
    error: scripts.error ?? files.error ?? board.error ?? real.error,
    refetch: () => [scripts, files, board, real].map((query) => query.refetch()),
  };
  const [search, setSearch] = useQueryState("q", parseAsString.withDefault(""));
  const actions = (
    <>
      <Input
        type="search"
        aria-label="Search workflows"
        placeholder="Search"
        className="w-48!"
        value={search}
        onChange={({ target }) => void setSearch(target.value)}
      />
      {canSave && all.data?.library.some(({ origin }) => origin === "project") && (
        <MeasureAllDialog projectId={input.projectId} trigger={<Button icon={Gauge}>Measure all</Button>} />
      )}
      {canSave && <NewWorkflowDialog />}
    </>
  );
  return (
    <PageBody>
      <PageHeader
        title="Workflows"
        description="What you or an agent can run by name, and how often it works."
        actions={actions}
      />
      <QueryState query={all}>
        {(loaded) => (
          <Library {...loaded} wanted={search.trim().toLowerCase()} onClear={() => void setSearch(null)} />
        )}
      </QueryState>
    </PageBody>
  );
}

interface LibraryProps {
  library: Listed[];
  entries: LeaderboardEntry[];
  realRuns: RealRuns[];
  wanted: string;
  onClear: () => void;
}

function Library({ library, entries, realRuns, wanted, onClear }: LibraryProps): ReactNode {
  const isWanted = (...texts: (string | null | undefined)[]): boolean =>
    texts.some((text) => text?.toLowerCase().includes(wanted));
  const ranked = entries.filter(({ workflow, variant }) =>
    isWanted(workflow, variant, library.find(({ name }) => name === workflow)?.description),
  );
  const used = realRuns.filter(({ workflow }) => isWanted(workflow));
  const measured = new Set(entries.map(({ workflow }) => workflow));
  const others = library.filter(
    ({ name, description, error, hiddenBy }) =>
      (!measured.has(name) || error !== null || hiddenBy !== null) && isWanted(name, description),
  );
  const examples = others.filter(({ origin }) => origin === "example");
  const unmeasured = others.filter(({ origin }) => origin !== "example");
  if (wanted && ranked.length + used.length + others.length === 0) {
    return (
      <Card>
        <EmptyState
          icon={SearchX}
          title="No workflow matches"
          action={<Button onClick={onClear}>Clear search</Button>}
        />
      </Card>
    );
  }
  return (
    <>
      {(!wanted || ranked.length > 0) && <Leaderboard entries={ranked} library={library} />}
      <RealRunsTable entries={used} />
      {!wanted && !library.some(({ name }) => name === "flaky-post") && <AddExample />}
      {unmeasured.length > 0 && (
        <Section title="Not measured yet">
          <Card>
            <WorkflowTable label="Unmeasured workflows" workflows={unmeasured} />
          </Card>
        </Section>
      )}
      {examples.length > 0 && (
        <Section
          title="Examples"
          description="These ship with Muster. Run one as it is, or save a copy to change it."
        >
          <Card>
            <WorkflowTable label="Examples" workflows={examples} />
          </Card>
        </Section>
      )}
      <p className="text-fg-subtle">
        Scripts in <Code>.openchamber/workflows</Code> and <Code>.claude/workflows</Code> appear here, and so
        does every <Code>workflow.md</Code> in the project, and every skill with <Code>evals/evals.json</Code>
        .
      </p>
    </>
  );
}
