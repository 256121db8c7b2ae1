"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactElement, ReactNode } from "react";
import { toast } from "sonner";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { FormError } from "@/app/_ui/form";
import { nameSome } from "@/server/core/merges/merge-text";
import { count } from "@/server/core/text/text";

interface AdoptDialogProps {
  changes: number;
  trigger: ReactElement;
  /** Gives the files that changed, and the labels of the changes that it had to leave out. */
  adopt: () => Promise<{ changedFiles: string[]; conflicts?: string[] }>;
}

export function AdoptDialog({ changes, trigger, adopt }: AdoptDialogProps): ReactNode {
  const adoption = useMutation({
    mutationFn: adopt,
    meta: { showsOwnError: true },
    onSuccess({ changedFiles: { length }, conflicts = [] }) {
      const news =
        length > 0
          ? `Changed ${count(length, "file")}. Review and commit.`
          : "Your files already have these changes.";
      if (conflicts.length === 0) toast.success(news);
      else
        toast.warning(`${news} Left out for conflicts: ${nameSome(conflicts)}.`, {
          duration: Infinity,
          closeButton: true,
        });
    },
  });
  return (
    <ConfirmDialog
      title={`Adopt ${count(changes, "change")}?`}
      description="Puts them into the project's files, for you to commit. Your uncommitted work stays, and if it conflicts nothing changes."
      confirmLabel="Adopt"
      variant="primary"
      trigger={trigger}
      onConfirm={() => adoption.mutateAsync()}
    >
      <FormError error={adoption.error} />
    </ConfirmDialog>
  );
}
