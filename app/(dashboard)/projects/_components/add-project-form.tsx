import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { MAX_NAME_LENGTH } from "@/server/core/team/account";

export function AddProjectForm(): ReactNode {
  const trpc = useTRPC();
  const queryClient = useQueryClient();
  const router = useRouter();
  const add = useMutation(
    trpc.projects.add.mutationOptions({
      async onSuccess({ slug }) {
        // The project's pages look it up in this list.
        await queryClient.invalidateQueries(trpc.projects.list.queryFilter());
        router.push(`/p/${slug}`);
      },
      meta: { showsOwnError: true },
    }),
  );
  return (
    <DialogForm
      mutation={add}
      submitLabel="Add project"
      onSubmit={({ location = "", name }) => add.mutate({ location, name })}
    >
      <Field
        label="Folder or git URL"
        hint="A folder's full path on the machine that runs Muster, or a URL that each worker clones."
      >
        <Input
          name="location"
          placeholder="~/code/app"
          className="font-mono"
          autoCapitalize="off"
          autoComplete="off"
          spellCheck={false}
          required
        />
      </Field>
      <Field label="Name" hint="Optional. By default, that of the folder or repository.">
        <Input name="name" autoComplete="off" maxLength={MAX_NAME_LENGTH} />
      </Field>
    </DialogForm>
  );
}
