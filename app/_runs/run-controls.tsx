"use client";

import { useMutation } from "@tanstack/react-query";
import { RotateCw, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button, type ButtonProps } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { StopButton } from "@/app/_work/stop-button";
import { canResume, canStop, hasEnded } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { ResumeDialog } from "./resume-dialog";

interface ControlProps {
  run: RunSummary;
  size?: ButtonProps["size"];
}

/** Stop and Resume, each only while it applies. */
export function RunControls({ run, size }: ControlProps): ReactNode {
  if (!useHasRole("member") || run.deletedAt !== null) return null;
  return (
    <>
      {run.quotaWait && <TryNowButton run={run} size={size} />}
      {canStop(run.status) && <StopButton kind="run" id={run.id} size={size} />}
      {canResume(run.status) && run.parentId === null && !needsOnlyAnswers(run) && (
        <ResumeDialog run={run} size={size} />
      )}
    </>
  );
}

/** It goes on by itself, and has no failed agent that Resume would ask again. */
function needsOnlyAnswers({ pausedFor, agents }: RunSummary): boolean {
  return pausedFor === "answer" && agents.failed === 0;
}

/** For a run that waits for quota, once someone has added credit. */
function TryNowButton({ run, size }: ControlProps): ReactNode {
  const resume = useMutation(useTRPC().runs.resume.mutationOptions());
  return (
    <Button
      size={size}
      icon={RotateCw}
      pending={resume.isPending}
      onClick={() => resume.mutate({ id: run.id })}
    >
      Try now
    </Button>
  );
}

export function DeleteRun({ run, size }: ControlProps): ReactNode {
  const remove = useMutation(useTRPC().runs.delete.mutationOptions());
  if (!useHasRole("member") || !hasEnded(run.status) || run.deletedAt !== null) return null;
  return (
    <ConfirmDialog
      title={`Delete this run of ${run.workflow}?`}
      description="Its result and log are removed for good, and it cannot be resumed. Its agents' conversations stay at this address, and its branches stay in the repository."
      confirmLabel="Delete run"
      trigger={
        <Button size={size} icon={Trash2}>
          Delete run
        </Button>
      }
      onConfirm={() => remove.mutateAsync({ id: run.id })}
    />
  );
}
