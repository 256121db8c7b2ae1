import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { ModelPicker } from "@/app/_ui/model-picker";
import { Section } from "@/app/_ui/page-frame";
import type { ModelSettings } from "./model-settings";

export function AliasesSection({ aliases }: Pick<ModelSettings, "aliases">): ReactNode {
  const [isAdding, setIsAdding] = useState(false);
  const setAlias = useMutation(useTRPC().models.setAlias.mutationOptions());
  const add = (
    <Dialog
      title="Add an alias"
      trigger={<Button icon={Plus}>Add alias</Button>}
      open={isAdding}
      onOpenChange={setIsAdding}
    >
      <AliasForm onDone={() => setIsAdding(false)} />
    </Dialog>
  );
  return (
    <Section
      title="Aliases"
      description="What a script's name for a model means here. An unmapped one uses the run's model, with a warning."
      actions={add}
    >
      <Card className="divide-y">
        {aliases.map(({ name, model }) => (
          <Field
            key={name}
            layout="row"
            label={<code className="wrap-anywhere">{name}</code>}
            className="items-center py-2"
          >
            <ModelPicker
              value={model}
              emptyLabel="Not mapped"
              onValueChange={(chosen) => setAlias.mutate({ name, model: chosen })}
            />
          </Field>
        ))}
      </Card>
    </Section>
  );
}

function AliasForm({ onDone }: { onDone: () => void }): ReactNode {
  const [model, setModel] = useState<string | null>(null);
  const add = useMutation(
    useTRPC().models.setAlias.mutationOptions({ onSuccess: onDone, meta: { showsOwnError: true } }),
  );
  return (
    <DialogForm
      mutation={add}
      submitLabel="Add alias"
      onSubmit={({ name = "" }) => add.mutate({ name, model: model ?? "" })}
    >
      <Field label="Name in scripts" hint="One model's name, or a whole provider, as in their-proxy/*.">
        <Input name="name" autoCapitalize="off" autoComplete="off" required />
      </Field>
      <Field label="Model">
        <ModelPicker value={model} onValueChange={setModel} />
      </Field>
    </DialogForm>
  );
}
