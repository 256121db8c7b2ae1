"use client";

import { Square } from "lucide-react";
import type { ReactNode } from "react";
import { Button, type ButtonProps } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import type { WorkKind } from "@/server/core/work/work-kind";
import { KINDS, useWorkAction } from "./work-kinds";

interface StopButtonProps {
  kind: WorkKind;
  id: string;
  size: ButtonProps["size"];
}

export function StopButton({ kind, id, size }: StopButtonProps): ReactNode {
  const stop = useWorkAction(kind, "stop");
  const consequence = KINDS[kind].stopWarning;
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
