"use client";

import { useMutation } from "@tanstack/react-query";
import { Play, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button, type ButtonProps } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { StopButton } from "@/app/_work/stop-button";
import { formatUsd } from "@/server/core/text/format";
import { canResume, canStop, describeResume, hasEnded } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { AgentCapField, CostCapField, readCaps } from "@/app/_work/cap-fields";

interface ControlProps {
  run: RunSummary;
  size?: ButtonProps["size"];
}

/** Stop and Resume, each only while it applies. */
export function RunControls({ run, size }: ControlProps): ReactNode {
  const [isResuming, setIsResuming] = useState(false);
  if (!useHasRole("member") || run.deletedAt !== null) return null;
  return (
    <>
      {canStop(run.status) && <StopButton kind="run" id={run.id} size={size} />}
      {canResume(run.status) && run.parentId === null && (
        <Dialog
          title={`Resume ${run.workflow}`}
          description={`Attempt ${run.attempt + 1} ${describeResume(run.agents)}.`}
          trigger={
            <Button size={size} variant="primary" icon={Play}>
              Resume
            </Button>
          }
          open={isResuming}
          onOpenChange={setIsResuming}
        >
          <ResumeForm run={run} onResumed={() => setIsResuming(false)} />
        </Dialog>
      )}
    </>
  );
}

function ResumeForm({ run, onResumed }: { run: RunSummary; onResumed: () => void }): ReactNode {
  const resume = useMutation(
    useTRPC().runs.resume.mutationOptions({ meta: { showsOwnError: true }, onSuccess: onResumed }),
  );
  const { caps, pausedFor } = run;
  function submit(fields: Partial<Record<string, string>>): void {
    const chosen = readCaps(fields);
    const isChanged = chosen.maxAgents !== caps.maxAgents || chosen.maxCostUsd !== caps.maxCostUsd;
    resume.mutate({ id: run.id, options: isChanged ? chosen : undefined });
  }
  // Resuming at the cap that paused it would only pause it again.
  const least = {
    maxAgents: pausedFor === "agent-cap" ? caps.agentsStarted + 1 : undefined,
    maxCostUsd: pausedFor === "cost-cap" ? Math.floor(caps.spentUsd * 100 + 1) / 100 : undefined,
  };
  return (
    <DialogForm mutation={resume} submitLabel="Resume" onSubmit={submit}>
      <div className="grid grid-cols-2 items-start gap-3">
        <AgentCapField
          defaultValue={caps.maxAgents}
          min={least.maxAgents}
          hint={`${count(caps.agentsStarted, "agent")} started so far${least.maxAgents ? ". Raise it to go on." : ""}`}
        />
        <CostCapField
          defaultValue={caps.maxCostUsd}
          min={least.maxCostUsd}
          hint={`${formatUsd(caps.spentUsd)} spent so far${least.maxCostUsd ? ". Raise it to go on." : ""}`}
        />
      </div>
    </DialogForm>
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
