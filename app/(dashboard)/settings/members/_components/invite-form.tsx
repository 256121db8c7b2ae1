import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { RoleField } from "@/app/(dashboard)/settings/_components/role-field";
import { ShownOnce } from "@/app/(dashboard)/settings/_components/shown-once";
import { useTRPC } from "@/app/_client/trpc";
import { Field } from "@/app/_ui/field";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Input } from "@/app/_ui/input";
import { RelativeTime } from "@/app/_ui/relative-time";
import type { Role } from "@/server/core/team/actor";

export function InviteForm(): ReactNode {
  const [role, setRole] = useState<Role>("member");
  const invite = useMutation(useTRPC().team.invite.mutationOptions({ meta: { showsOwnError: true } }));
  if (invite.data) {
    return (
      <ShownOnce secret={invite.data.url}>
        It works once, and expires <RelativeTime time={invite.data.expiresAt} />.
      </ShownOnce>
    );
  }
  return (
    <DialogForm
      mutation={invite}
      submitLabel="Create link"
      onSubmit={({ email }) => invite.mutate({ role, email: email || undefined })}
    >
      <Field label="Email" hint="Optional. The account then has to use this address.">
        <Input name="email" type="email" autoComplete="off" />
      </Field>
      <RoleField role={role} onChange={setRole} />
    </DialogForm>
  );
}
