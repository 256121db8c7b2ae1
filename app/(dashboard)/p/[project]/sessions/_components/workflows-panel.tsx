import { BookMarked, Check, ChevronsUpDown, List, X } from "lucide-react";
import type { ReactNode } from "react";
import { useProject } from "@/app/_client/workspace";
import { StatusBadge } from "@/app/_work/status-badge";
import { Button, IconButton } from "@/app/_ui/button";
import { DropdownMenu, MenuItem, MenuLabel, MenuSeparator } from "@/app/_ui/dropdown-menu";
import { RelativeTime } from "@/app/_ui/relative-time";
import type { RunSummary } from "@/server/core/runs/run-view";
import { PanelRun } from "./panel-run";
import { SavedWorkflows } from "./saved-workflows";
import type { Choices } from "./session-choices";
import { SAVED, type Saved } from "./use-project-workflows";

interface RunPickerProps {
  runs: RunSummary[];
  /** A run's id, or SAVED. */
  picked: string;
  /** Null closes the panel. */
  onPick: (picked: string | null) => void;
}

interface WorkflowsPanelProps extends RunPickerProps {
  saved: Saved[];
  sessionId: string | undefined;
  choices: Choices;
}

export function WorkflowsPanel({ runs, picked, onPick, ...library }: WorkflowsPanelProps): ReactNode {
  return (
    <aside
      aria-label="Workflows"
      className="flex min-w-0 flex-col bg-surface max-lg:flex-1 lg:w-96 lg:border-l 2xl:w-120"
    >
      <div className="flex h-12 shrink-0 items-center gap-1 border-b px-2">
        <RunPicker runs={runs} picked={picked} onPick={onPick} />
        <IconButton icon={X} label="Close the panel" onClick={() => onPick(null)} />
      </div>
      <div className="relative min-h-0 flex-1 overflow-y-auto">
        {picked === SAVED ? (
          <SavedWorkflows {...library} onStarted={onPick} />
        ) : (
          <PanelRun key={picked} runId={picked} />
        )}
      </div>
    </aside>
  );
}

function RunPicker({ runs, picked, onPick }: RunPickerProps): ReactNode {
  const { slug } = useProject();
  const name =
    picked === SAVED ? "Saved workflows" : (runs.find(({ id }) => id === picked)?.workflow ?? "Run");
  const trigger = (
    <Button
      variant="ghost"
      aria-label={`Run picker: ${name}`}
      className="min-w-0 flex-1 justify-between px-2 text-fg"
    >
      <span className="truncate text-base font-semibold">{name}</span>
      <ChevronsUpDown className="shrink-0 text-fg-subtle" />
    </Button>
  );
  return (
    <DropdownMenu trigger={trigger} align="start">
      <MenuItem icon={BookMarked} onSelect={() => onPick(SAVED)}>
        <span className="flex-1">Saved workflows</span>
        {picked === SAVED && <Check />}
      </MenuItem>
      <MenuSeparator />
      <MenuLabel>{runs.length > 0 ? "Latest runs" : "No runs yet"}</MenuLabel>
      {runs.map(({ id, workflow, status, dryRun, createdAt }) => (
        <MenuItem key={id} onSelect={() => onPick(id)}>
          <span className="min-w-0 flex-1 py-1">
            <span className="block truncate font-medium">{workflow}</span>
            <RelativeTime time={createdAt} className="text-xs text-fg-muted" />
          </span>
          <StatusBadge status={status} dryRun={dryRun} />
          {id === picked && <Check />}
        </MenuItem>
      ))}
      <MenuSeparator />
      <MenuItem icon={List} href={`/p/${slug}/runs`}>
        All runs
      </MenuItem>
    </DropdownMenu>
  );
}
