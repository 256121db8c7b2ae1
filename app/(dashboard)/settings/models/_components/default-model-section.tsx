import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useTRPC } from "@/app/_client/trpc";
import { Card } from "@/app/_ui/card";
import { Field } from "@/app/_ui/field";
import { ModelPicker } from "@/app/_ui/model-picker";
import type { ModelSettings } from "./model-settings";

export function useSetDefaultModel(): (model: string | null) => void {
  const { mutate } = useMutation(
    useTRPC().models.setDefault.mutationOptions({
      onSuccess: () => void toast.success("Default model saved"),
    }),
  );
  return (model) => mutate({ model });
}

export function DefaultModelSection({ defaultModel, isDefaultFromVariable }: ModelSettings): ReactNode {
  const setDefault = useSetDefaultModel();
  const hint = isDefaultFromVariable
    ? "Set by MUSTER_MODEL, which wins over this page."
    : "For every run whose project, script and approver name no other.";
  return (
    <Card className="-mt-5">
      <Field layout="row" label="Default model" hint={hint}>
        <ModelPicker
          value={defaultModel}
          emptyLabel="None"
          disabled={isDefaultFromVariable}
          onValueChange={setDefault}
        />
      </Field>
    </Card>
  );
}
