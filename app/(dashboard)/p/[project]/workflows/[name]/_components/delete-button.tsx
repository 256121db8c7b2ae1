import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { toast } from "sonner";
import type { Workflow } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { FormError } from "@/app/_ui/form";
import type { Draft } from "./use-draft";

/** Only for a script that is a file of the project. */
export function DeleteButton({ workflow, draft }: { workflow: Workflow; draft: Draft }): ReactNode {
  const { id: projectId, slug } = useProject();
  const router = useRouter();
  const remove = useMutation(
    useTRPC().workflows.delete.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess(deleted) {
        draft.discard();
        toast.success(`Deleted ${deleted.path}`);
        router.replace(`/p/${slug}/workflows`);
      },
    }),
  );
  const { name, origin, format, path, hash } = workflow;
  if (!useHasRole("member") || origin !== "project" || format !== "script" || !path || !hash) return null;
  return (
    <ConfirmDialog
      title={`Delete ${name}?`}
      description={`This deletes ${path}${draft.isChanged ? " and your unsaved changes" : ""}. Its runs and measurements stay, and so does its saved text, as a version at this address.`}
      confirmLabel="Delete workflow"
      trigger={<Button icon={Trash2}>Delete</Button>}
      onConfirm={() => remove.mutateAsync({ projectId, path, baseHash: hash })}
    >
      <FormError error={remove.error} />
    </ConfirmDialog>
  );
}
