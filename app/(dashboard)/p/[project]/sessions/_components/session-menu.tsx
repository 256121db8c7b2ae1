import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Ellipsis, Pencil, Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { DropdownMenu, MenuItem } from "@/app/_ui/dropdown-menu";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { MAX_TITLE_LENGTH, type SessionView } from "@/server/core/sessions/session-view";

export function SessionMenu({ session: { id, title } }: { session: SessionView }): ReactNode {
  const trpc = useTRPC();
  const cache = useQueryClient();
  const router = useRouter();
  const { slug } = useProject();
  const [dialog, setDialog] = useState<"rename" | "delete" | null>(null);
  const close = (): void => setDialog(null);
  const rename = useMutation(
    trpc.sessions.change.mutationOptions({ meta: { showsOwnError: true }, onSuccess: close }),
  );
  const remove = useMutation(
    trpc.sessions.delete.mutationOptions({
      // Refreshing the whole page would ask for the session that is gone.
      meta: { changesNothing: true },
      onSuccess() {
        router.replace(`/p/${slug}/sessions`);
        void cache.invalidateQueries(trpc.sessions.list.pathFilter());
      },
    }),
  );
  if (!useHasRole("member")) return null;

  return (
    <>
      <DropdownMenu
        trigger={<Button variant="ghost" icon={Ellipsis} aria-label="Session actions" className="px-2" />}
      >
        <MenuItem icon={Pencil} onSelect={() => setDialog("rename")}>
          Rename
        </MenuItem>
        <MenuItem icon={Trash2} danger onSelect={() => setDialog("delete")}>
          Delete
        </MenuItem>
      </DropdownMenu>
      <Dialog title="Rename session" open={dialog === "rename"} onOpenChange={close}>
        <DialogForm
          mutation={rename}
          submitLabel="Rename"
          onSubmit={(fields) => rename.mutate({ id, title: fields.title })}
        >
          <Field label="Title">
            <Input name="title" defaultValue={title} maxLength={MAX_TITLE_LENGTH} required />
          </Field>
        </DialogForm>
      </Dialog>
      <ConfirmDialog
        title="Delete this session?"
        description="Its messages are deleted for the whole team. Its runs go on, and stay on the Runs page."
        confirmLabel="Delete session"
        open={dialog === "delete"}
        onOpenChange={close}
        onConfirm={() => remove.mutateAsync({ id })}
      />
    </>
  );
}
