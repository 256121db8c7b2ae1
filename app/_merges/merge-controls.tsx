"use client";

import { useMutation } from "@tanstack/react-query";
import { Download, FolderInput, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { saveFile } from "@/app/_client/save-file";
import { useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button, type ButtonProps } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { StopButton } from "@/app/_work/stop-button";
import type { MergeView } from "@/server/core/merges/merge-view";
import { AdoptDialog } from "./adopt-dialog";

interface ControlProps {
  merge: MergeView;
  size?: ButtonProps["size"];
}

/** Stop while it runs, and the ways to take its result once it has one. */
export function MergeControls({ merge, size }: ControlProps): ReactNode {
  const { id, status, branch } = merge;
  const api = useTRPCClient().merges;
  const download = useMutation({
    async mutationFn() {
      const { base64 } = await api.patch.query({ id });
      saveFile(
        `${id}.patch`,
        Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)),
      );
    },
    meta: { changesNothing: true },
  });
  if (!useHasRole("member")) return null;
  if (status === "running") return <StopButton kind="merge" id={id} size={size} />;
  if (branch === null) return null;
  return (
    <>
      <Button size={size} icon={Download} pending={download.isPending} onClick={() => download.mutate()}>
        Download patch
      </Button>
      {merge.isGitUrl ? (
        <PushDialog merge={merge} size={size} />
      ) : (
        <AdoptDialog
          changes={merge.merged.length}
          adopt={async () => ({ changedFiles: (await api.adopt.mutate({ id })).changedFiles })}
          trigger={
            <Button size={size} variant="primary" icon={FolderInput}>
              Adopt
            </Button>
          }
        />
      )}
    </>
  );
}

function PushDialog({ merge, size }: ControlProps): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const push = useMutation(
    useTRPC().merges.push.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess({ pushedTo }) {
        toast.success(`Pushed to ${pushedTo ?? "the origin"}.`);
        setIsOpen(false);
      },
    }),
  );
  return (
    <Dialog
      title="Push to the origin"
      description="The push is never forced, so nothing at the origin is lost."
      open={isOpen}
      onOpenChange={setIsOpen}
      trigger={
        <Button size={size} variant="primary" icon={Upload}>
          Push
        </Button>
      }
    >
      <DialogForm
        mutation={push}
        submitLabel="Push"
        onSubmit={({ branch }) => push.mutate({ id: merge.id, branch })}
      >
        <Field label="Branch" hint="A new branch, or one that this merge builds on.">
          <Input name="branch" required defaultValue={merge.into ?? merge.branch ?? ""} />
        </Field>
      </DialogForm>
    </Dialog>
  );
}
