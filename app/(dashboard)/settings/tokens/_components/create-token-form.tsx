import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { RoleField } from "@/app/(dashboard)/settings/_components/role-field";
import { ShownOnce } from "@/app/(dashboard)/settings/_components/shown-once";
import { useTRPC } from "@/app/_client/trpc";
import { Code } from "@/app/_ui/code-block";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { MAX_NAME_LENGTH } from "@/server/core/team/account";
import type { Role } from "@/server/core/team/actor";

export function CreateTokenForm(): ReactNode {
  const [role, setRole] = useState<Role>("member");
  const create = useMutation(useTRPC().tokens.create.mutationOptions({ meta: { showsOwnError: true } }));
  if (create.data) {
    return (
      <ShownOnce secret={create.data.token}>
        Give it to the CLI as <Code>MUSTER_TOKEN</Code>, or send it as a bearer token.
      </ShownOnce>
    );
  }
  return (
    <DialogForm
      mutation={create}
      submitLabel="Create token"
      onSubmit={({ name }) => create.mutate({ name, role })}
    >
      <Field label="Name" hint="What will use it. The audit trail shows this beside your name.">
        <Input name="name" placeholder="CI" autoComplete="off" maxLength={MAX_NAME_LENGTH} required />
      </Field>
      <RoleField role={role} onChange={setRole} />
    </DialogForm>
  );
}
