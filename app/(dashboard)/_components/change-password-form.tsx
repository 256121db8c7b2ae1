import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { callAuth } from "@/app/_client/call-auth";
import { Button } from "@/app/_ui/button";
import { DialogActions } from "@/app/_ui/dialog";
import { Field } from "@/app/_ui/field";
import { Form, FormError } from "@/app/_ui/form";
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
    <Form onSubmit={change.mutate}>
      <Field label="Current password">
        <Input name="currentPassword" type="password" autoComplete="current-password" required />
      </Field>
      <NewPasswordField label="New password" name="newPassword" />
      <FormError error={change.error} />
      <DialogActions>
        <Button type="submit" variant="primary" pending={change.isPending}>
          Change password
        </Button>
      </DialogActions>
    </Form>
  );
}
