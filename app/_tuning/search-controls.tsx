"use client";

import { useMutation } from "@tanstack/react-query";
import { Check, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useTRPC } from "@/app/_client/trpc";
import { Button, type ButtonProps } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { FormError } from "@/app/_ui/form";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { PhaseModelList } from "./phase-model-list";

interface Props {
  optimization: OptimizationDetail;
  size?: ButtonProps["size"];
}

/** Makes a search's proven models the workflow's default, or drops them again. */
export function AdoptModelsButton({ optimization, size }: Props): ReactNode {
  const { id, phaseModels, isDefault, stale } = optimization;
  const api = useTRPC().optimizations;
  const meta = { showsOwnError: true };
  const adopt = useMutation(
    api.adopt.mutationOptions({
      meta,
      onSuccess: () => void toast.success("They are now the workflow's default models."),
    }),
  );
  const drop = useMutation(api.dropModels.mutationOptions({ meta }));
  if (phaseModels === null) return null;
  if (isDefault) {
    return (
      <ConfirmDialog
        key="drop"
        title="Drop these default models?"
        description="New plans go back to the models of the script and the project. You can adopt these again."
        confirmLabel="Drop"
        trigger={
          <Button size={size} icon={Undo2}>
            Drop these models
          </Button>
        }
        onConfirm={() => drop.mutateAsync({ id })}
      >
        <FormError error={drop.error} />
      </ConfirmDialog>
    );
  }
  return (
    <ConfirmDialog
      key="adopt"
      title="Adopt these models?"
      description="They become the workflow's default. New plans start with them, a schedule asks before it uses them, and agents that write scripts are told. No file changes."
      confirmLabel="Adopt"
      variant="primary"
      trigger={
        <Button size={size} variant="primary" icon={Check}>
          Adopt these models
        </Button>
      }
      onConfirm={() => adopt.mutateAsync({ id })}
    >
      <PhaseModelList phaseModels={phaseModels} />
      {stale && <Callout tone="warning">{stale}</Callout>}
      <FormError error={adopt.error} />
    </ConfirmDialog>
  );
}
