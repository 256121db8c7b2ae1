"use client";

import { useMutation } from "@tanstack/react-query";
import { GitMerge } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { AdoptModelsButton } from "@/app/_tuning/search-controls";
import { Button, type ButtonProps } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { FormError } from "@/app/_ui/form";
import { StopButton } from "@/app/_work/stop-button";
import { UNPROVEN } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";

interface ControlProps {
  optimization: OptimizationDetail;
  size?: ButtonProps["size"];
}

/** Stop while it runs, and Adopt once it has ended with a kept fix or proven models. */
export function OptimizationControls(props: ControlProps): ReactNode {
  const { id, status, branch } = props.optimization;
  if (!useHasRole("member")) return null;
  if (status === "running") return <StopButton kind="optimization" id={id} size={props.size} />;
  if (props.optimization.search) return hasEnded(status) && <AdoptModelsButton {...props} />;
  return hasEnded(status) && branch !== null && <AdoptButton {...props} />;
}

function AdoptButton({ optimization, size }: ControlProps): ReactNode {
  const { id, rounds, unproven, adoptedAt } = optimization;
  const adopt = useMutation(
    useTRPC().optimizations.adopt.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess: ({ changedFiles: { length } }) =>
        void toast.success(
          length > 0
            ? `Changed ${count(length, "file")}. Review and commit.`
            : "Your files already have these fixes.",
        ),
    }),
  );
  const fixes = count(rounds.filter(({ kept }) => kept).length, "kept fix", "kept fixes");
  return (
    <ConfirmDialog
      title="Adopt this version?"
      description={`Merges ${fixes} into the project's files, for you to commit. Your uncommitted work stays, and on a conflict nothing changes.`}
      confirmLabel="Adopt"
      variant="primary"
      trigger={
        <Button size={size} variant={adoptedAt === null ? "primary" : undefined} icon={GitMerge}>
          {adoptedAt === null ? "Adopt this version" : "Adopt again"}
        </Button>
      }
      onConfirm={() => adopt.mutateAsync({ id })}
    >
      {unproven && <Callout tone="warning">{UNPROVEN}</Callout>}
      {rounds.map(
        ({ number, kept, caution }) =>
          kept &&
          caution && (
            <Callout key={number} tone="warning">
              Round {number}: {caution}
            </Callout>
          ),
      )}
      <FormError error={adopt.error} />
    </ConfirmDialog>
  );
}
