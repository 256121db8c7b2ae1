"use client";

import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { DropdownMenu, MenuItem, MenuLabel } from "@/app/_ui/dropdown-menu";
import { canRerun } from "@/server/core/runs/can-rerun";
import type { CallSummary, RunSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { groupByPhase } from "./phases";
import { useRerun } from "./use-rerun";

interface AskAgentProps {
  projectId: string;
  runId: string;
  callId: string;
}

/** Opens the plan of a rerun that takes every answer but this agent's. */
export function AskAgentAgain({ projectId, runId, callId }: AskAgentProps): ReactNode {
  const rerun = useRerun();
  if (!useHasRole("member")) return null;
  return (
    <Button
      size="sm"
      icon={RefreshCw}
      pending={rerun.isPending || rerun.isSuccess}
      onClick={() => rerun.mutate({ projectId, from: runId, redo: [callId] })}
    >
      Ask again
    </Button>
  );
}

export function AskPhaseAgain({ run, calls }: { run: RunSummary; calls: CallSummary[] }): ReactNode {
  const rerun = useRerun();
  if (!useHasRole("member") || !canRerun(run) || run.dryRun || calls.length === 0) return null;
  const trigger = (
    <Button size="sm" variant="ghost" icon={RefreshCw} pending={rerun.isPending || rerun.isSuccess}>
      <span className="@max-lg:sr-only">Ask a phase again</span>
    </Button>
  );
  return (
    <DropdownMenu trigger={trigger} align="start">
      <MenuLabel>A new run keeps the other answers</MenuLabel>
      {groupByPhase(calls).map(({ title, tally }) => (
        <MenuItem
          key={title}
          onSelect={() => rerun.mutate({ projectId: run.projectId, from: run.id, redo: [title] })}
        >
          <span className="min-w-0 flex-1 truncate">{title}</span>{" "}
          <span className="shrink-0 text-fg-subtle">{count(tally.total, "agent")}</span>
        </MenuItem>
      ))}
    </DropdownMenu>
  );
}
