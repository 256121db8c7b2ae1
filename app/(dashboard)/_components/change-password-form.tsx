import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { callAuth } from "@/app/_client/call-auth";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { NewPasswordField } from "@/app/_ui/new-password-field";

export function ChangePasswordForm({ onDone }: { onDone: () => void }): ReactNode {
  const change = useMutation({
    mutationFn: (fields: object) => callAuth("change-password", { ...fields, revokeOtherSessions: true }),
    onSuccess() {
      toast.success("Password changed");
      onDone();
    },
    meta: { showsOwnError: true },
  });
  return (
    <DialogForm mutation={change} submitLabel="Change password" onSubmit={change.mutate}>
      <Field label="Current password">
        <Input name="currentPassword" type="password" autoComplete="current-password" required />
      </Field>
      <NewPasswordField label="New password" name="newPassword" />
    </DialogForm>
  );
}
