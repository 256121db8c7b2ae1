"use client";

import { Square } from "lucide-react";
import type { ReactNode } from "react";
import { Button, type ButtonProps } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import type { WorkKind } from "@/server/core/work/work-kind";
import { useWorkAction } from "./work-kinds";

/** What to know before stopping. A run asks nothing first, since Resume undoes it. */
const CONSEQUENCES: Record<WorkKind, string | null> = {
  run: null,
  measurement:
    "The trials that have ended are kept, and those cut short are not counted. It cannot be resumed.",
  optimization: "Fixes that were kept stay, and the round under way is reverted. It cannot be resumed.",
};

interface StopButtonProps {
  kind: WorkKind;
  id: string;
  size: ButtonProps["size"];
}

export function StopButton({ kind, id, size }: StopButtonProps): ReactNode {
  const stop = useWorkAction(kind, "stop");
  const consequence = CONSEQUENCES[kind];
  const look = { size, icon: Square, children: "Stop" };
  if (consequence === null)
    return <Button {...look} pending={stop.isPending} onClick={() => stop.mutate({ id })} />;
  return (
    <ConfirmDialog
      title={`Stop this ${kind}?`}
      description={consequence}
      confirmLabel={`Stop ${kind}`}
      trigger={<Button {...look} />}
      onConfirm={() => stop.mutateAsync({ id })}
    />
  );
}
