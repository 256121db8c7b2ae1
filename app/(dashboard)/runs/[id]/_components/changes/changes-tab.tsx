import { useQuery } from "@tanstack/react-query";
import { ChevronsDownUp, ChevronsUpDown, FolderInput, GitBranch, SearchX } from "lucide-react";
import { parseAsBoolean, parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useEffect } from "react";
import { useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { AdoptDialog } from "@/app/_merges/adopt-dialog";
import { MergeList } from "@/app/_merges/merge-list";
import { TabCard, TabSearch } from "@/app/_runs/tab-card";
import { useRunParams } from "@/app/_runs/use-run-params";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { EmptyState } from "@/app/_ui/empty-state";
import { QueryState } from "@/app/_ui/query-state";
import type { ChangeView, ChangeList } from "@/server/core/runs/change-view";
import { hasEnded, isLive } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { ChangesByAgent, ChangesByFile, LineCounts } from "./change-lists";
import { CleanDialog } from "./clean-dialog";
import { MergeDialog } from "./merge-dialog";
import { type Choice, useChoice } from "./use-choice";

const REFRESH_MS = 5000;
const VIEWS = ["agent", "file"] as const;

/** All that a run left on branches, as one change to read, choose from and merge. */
export function ChangesTab({ run }: { run: RunSummary }): ReactNode {
  const isGoing = isLive(run.status);
  const query = useQuery(
    useTRPC().changes.list.queryOptions({ id: run.id }, { refetchInterval: isGoing && REFRESH_MS }),
  );
  // The last agents' branches come with the run's end.
  const { refetch } = query;
  useEffect(() => void refetch({ cancelRefetch: false }), [isGoing, refetch]);
  return <QueryState query={query}>{(all) => <Changes run={run} all={all} />}</QueryState>;
}

function Changes({ run, all }: { run: RunSummary; all: ChangeList }): ReactNode {
  const [{ search }, setParams] = useRunParams();
  const [by, setBy] = useQueryState("by", parseAsStringLiteral(VIEWS).withDefault("agent"));
  const [isOpen, setIsOpen] = useQueryState("open", parseAsBoolean.withDefault(false));
  const choice = useChoice(all.changes);
  const merges = useQuery(
    useTRPC().merges.list.queryOptions(
      { runId: run.id },
      {
        refetchInterval: ({ state }) =>
          state.data?.some(({ status }) => !hasEnded(status)) === true && REFRESH_MS,
      },
    ),
  ).data;
  const shown = matching(all.changes, search);
  const List = by === "file" ? ChangesByFile : ChangesByAgent;
  const tools = (
    <>
      {VIEWS.map((view) => (
        <Button
          key={view}
          size="sm"
          variant="ghost"
          aria-pressed={by === view}
          className="aria-pressed:bg-muted aria-pressed:text-fg"
          onClick={() => void setBy(view)}
        >
          By {view}
        </Button>
      ))}
      <TabSearch label="Search changes" />
      <Button
        size="sm"
        variant="ghost"
        className="ml-auto"
        icon={isOpen ? ChevronsDownUp : ChevronsUpDown}
        aria-label={isOpen ? "Fold all diffs" : "Show all diffs"}
        onClick={() => void setIsOpen(!isOpen)}
      >
        <span className="max-sm:hidden">{isOpen ? "Fold all" : "Show all"} diffs</span>
      </Button>
    </>
  );
  return (
    <TabCard tools={tools}>
      <Summary run={run} all={all} choice={choice} />
      <div role="region" aria-label="The changes" tabIndex={0} className="overflow-y-auto -outline-offset-2">
        {all.obstacle && (
          <Callout tone="warning" className="m-3">
            {all.obstacle}
          </Callout>
        )}
        {merges && merges.length > 0 && (
          <div className="border-b bg-subtle">
            <MergeList merges={merges.toReversed()} />
          </div>
        )}
        {shown.length > 0 ? (
          <List key={String(isOpen)} runId={run.id} changes={shown} choice={choice} isOpen={isOpen} />
        ) : search ? (
          <EmptyState
            icon={SearchX}
            title="No change matches"
            action={<Button onClick={() => void setParams({ search: null })}>Clear the search</Button>}
          />
        ) : (
          <EmptyState icon={GitBranch} title="No changes yet">
            What an agent changes in a worktree becomes a branch, and shows here.
          </EmptyState>
        )}
      </div>
    </TabCard>
  );
}

function Summary({ run, all, choice }: { run: RunSummary; all: ChangeList; choice: Choice }): ReactNode {
  const api = useTRPCClient();
  const { chosen, selection } = choice;
  const present = all.changes.filter(({ isGone }) => !isGone);
  const files = (present.length > 0 ? chosen : all.changes).flatMap((change) => change.files);
  const canAct = useHasRole("member") && !isLive(run.status) && all.obstacle === null && present.length > 0;
  const canTake = canAct && run.deletedAt === null;
  return (
    <div className="flex shrink-0 flex-wrap items-center gap-2 border-b px-4 py-2">
      <label className="mr-auto flex items-center gap-3">
        {present.length > 0 && (
          <input
            type="checkbox"
            className="size-4 shrink-0 accent-primary"
            aria-label="Include all changes"
            checked={chosen.length === present.length}
            onChange={({ target }) => choice.set(present, target.checked)}
          />
        )}
        <span className="text-fg-muted">
          {present.length > 0 && `${chosen.length} of `}
          {count(all.changes.length, "change")}, {count(new Set(files.map(({ path }) => path)).size, "file")}{" "}
          <LineCounts files={files} />
        </span>
      </label>
      <div className="flex gap-2 empty:hidden">
        {canAct && hasEnded(run.status) && <CleanDialog runId={run.id} isGitUrl={all.isGitUrl} />}
        {canTake && !all.isGitUrl && (
          <AdoptDialog
            changes={chosen.length}
            adopt={() => api.changes.adopt.mutate({ id: run.id, ...selection })}
            trigger={
              <Button size="sm" icon={FolderInput} disabled={chosen.length === 0}>
                Adopt
              </Button>
            }
          />
        )}
        {canTake && <MergeDialog run={run} choice={choice} isGitUrl={all.isGitUrl} />}
      </div>
    </div>
  );
}

/** The changes whose label matches, whole, and of the others the files that do. */
function matching(changes: ChangeView[], search: string): ChangeView[] {
  const has = (text: string): boolean => text.toLowerCase().includes(search.trim().toLowerCase());
  return changes.flatMap((change) => {
    if ([change, ...change.agents].some(({ label }) => has(label))) return change;
    const files = change.files.filter(({ path }) => has(path));
    return files.length > 0 ? { ...change, files } : [];
  });
}
