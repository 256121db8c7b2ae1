"use client";

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Button } from "./button";
import { Dialog, DialogActions, type DialogProps } from "./dialog";

interface ConfirmDialogProps extends Omit<DialogProps, "children"> {
  /** Names the action, as in "Delete run". */
  confirmLabel: string;
  variant?: "danger" | "primary";
  /** Usually a `mutateAsync`, whose failure has shown its own toast. The dialog closes when it succeeds. */
  onConfirm: () => Promise<unknown>;
  children?: ReactNode;
}

export function ConfirmDialog(props: ConfirmDialogProps): ReactNode {
  const { confirmLabel, variant = "danger", onConfirm, children, open, onOpenChange, ...dialog } = props;
  const [isOpen, setIsOpen] = useState(false);
  const setOpen = onOpenChange ?? setIsOpen;
  const confirm = useMutation({
    mutationFn: onConfirm,
    onSuccess: () => setOpen(false),
    meta: { showsOwnError: true, changesNothing: true },
  });
  return (
    <Dialog {...dialog} open={open ?? isOpen} onOpenChange={setOpen}>
      <div className="space-y-4">
        {children}
        <DialogActions>
          <Button variant={variant} pending={confirm.isPending} onClick={() => confirm.mutate()}>
            {confirmLabel}
          </Button>
        </DialogActions>
      </div>
    </Dialog>
  );
}
