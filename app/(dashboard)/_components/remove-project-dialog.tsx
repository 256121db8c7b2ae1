import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import type { Project } from "@/app/_client/workspace";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import type { DialogProps } from "@/app/_ui/dialog";

type RemoveProjectDialogProps = { project: Project } & Pick<DialogProps, "trigger" | "open" | "onOpenChange">;

export function RemoveProjectDialog({ project, ...dialog }: RemoveProjectDialogProps): ReactNode {
  const router = useRouter();
  const remove = useMutation(
    useTRPC().projects.remove.mutationOptions({ onSuccess: () => router.replace("/projects") }),
  );
  return (
    <ConfirmDialog
      title={`Remove ${project.name}?`}
      description="Its runs and their results are deleted for the whole team, and cannot be brought back. Its files are not touched."
      confirmLabel="Remove project"
      onConfirm={() => remove.mutateAsync({ id: project.id })}
      {...dialog}
    />
  );
}
