import { useMutation } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { toastSaved } from "@/app/(dashboard)/p/[project]/workflows/_components/toast-saved";
import type { Workflow } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";
import { workflowHref } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-href";
import { describeError, statusOf } from "@/app/_client/describe-error";
import { type ApiOutputs, useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { FormError } from "@/app/_ui/form";
import { useHotkeys } from "@/app/_ui/use-hotkeys";
import { TextDiff } from "./text-diff";
import type { Draft } from "./use-draft";

type Saved = ApiOutputs["workflows"]["save"];

interface SaveProps {
  workflow: Workflow;
  draft: Draft;
  disabled: boolean;
}

/** A project's own file is changed in place. Any other workflow is saved into the project as a copy. */
export function SaveButtons(props: SaveProps): ReactNode {
  const { workflow, draft } = props;
  return (
    <>
      {draft.isChanged && (
        <ConfirmDialog
          title="Discard your changes?"
          description="The editor goes back to the saved text."
          confirmLabel="Discard"
          trigger={<Button variant="ghost">Discard</Button>}
          onConfirm={() => Promise.resolve(draft.discard())}
        />
      )}
      {workflow.origin === "project" && workflow.path ? (
        <UpdateButton {...props} path={workflow.path} />
      ) : (
        <SaveCopyButton {...props} />
      )}
    </>
  );
}

/** Saving can give the workflow another name or file, and so another address. */
function useShowSaved(workflow: Workflow): (saved: Saved) => void {
  const { slug } = useProject();
  const router = useRouter();
  return (saved) => {
    toastSaved(saved);
    if (saved.name !== workflow.name || saved.path !== workflow.path)
      router.replace(workflowHref(slug, saved));
  };
}

function UpdateButton({ workflow, draft, disabled, path }: SaveProps & { path: string }): ReactNode {
  const projectId = useProject().id;
  const showSaved = useShowSaved(workflow);
  const api = useTRPCClient();
  const [renameWarning, setRenameWarning] = useState<string | null>(null);
  const update = useMutation(
    useTRPC().workflows.update.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess: (saved) =>
        showSaved({ ...saved, warnings: saved.warnings.filter((warning) => warning !== renameWarning) }),
    }),
  );
  const file = { projectId, path, script: draft.text };
  async function write(): Promise<void> {
    draft.rebase((await update.mutateAsync({ ...file, baseHash: draft.baseHash })).hash);
  }
  const save = useMutation({
    async mutationFn() {
      const warning = await api.workflows.renameWarning.query({ ...file, name: workflow.runName });
      if (warning === null) await write();
      else setRenameWarning(warning);
    },
    meta: { changesNothing: true },
  });
  const canSave = draft.isChanged && !draft.isStale && !disabled && !save.isPending;
  useHotkeys({ "mod+s": () => canSave && save.mutate() });
  return (
    <>
      <Button
        variant={canSave ? "primary" : "secondary"}
        disabled={!canSave}
        pending={save.isPending}
        onClick={() => save.mutate()}
      >
        Save
      </Button>
      <ConfirmDialog
        open={renameWarning !== null}
        onOpenChange={() => setRenameWarning(null)}
        title={`Rename ${workflow.name}?`}
        description={renameWarning}
        confirmLabel="Rename and save"
        variant="primary"
        onConfirm={write}
      >
        <FormError error={update.error} />
      </ConfirmDialog>
    </>
  );
}

function SaveCopyButton({ workflow, draft, disabled }: SaveProps): ReactNode {
  const projectId = useProject().id;
  const showSaved = useShowSaved(workflow);
  const [conflict, setConflict] = useState<string | null>(null);
  const save = useMutation(
    useTRPC().workflows.save.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess(saved) {
        draft.discard();
        showSaved(saved);
      },
      onError(error) {
        if (statusOf(error) === 409) setConflict(error.message);
        else toast.error(describeError(error));
      },
    }),
  );
  const copy = { projectId, script: draft.text, path: workflow.path ?? undefined };
  return (
    <>
      <Button disabled={disabled} pending={save.isPending} onClick={() => save.mutate(copy)}>
        Save to project
      </Button>
      <ConfirmDialog
        open={conflict !== null}
        onOpenChange={() => setConflict(null)}
        title="Overwrite the saved workflow?"
        description={conflict}
        confirmLabel="Overwrite"
        onConfirm={() => save.mutateAsync({ ...copy, overwrite: true })}
      />
    </>
  );
}

export function StaleNotice({ workflow, draft }: Omit<SaveProps, "disabled">): ReactNode {
  const compare = (
    <ConfirmDialog
      title="Your text against the file on disk"
      description="Saving your text would make these changes to the file."
      className="max-w-3xl"
      confirmLabel="Keep my text"
      variant="primary"
      trigger={<Button size="sm">Compare</Button>}
      onConfirm={() => Promise.resolve(draft.rebase(workflow.hash ?? ""))}
    >
      <TextDiff name={workflow.name} before={workflow.source ?? ""} after={draft.text} />
    </ConfirmDialog>
  );
  return (
    <Callout tone="warning" title="The file changed on disk while you were editing" action={compare}>
      Nothing was overwritten. Compare the two before you save, or discard your changes.
    </Callout>
  );
}
