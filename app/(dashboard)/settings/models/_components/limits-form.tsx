import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { ModelPicker } from "@/app/_ui/model-picker";
import { type Limits, optionalNumber } from "./model-settings";

export const LIMITS = [
  {
    name: "contextTokens",
    label: "Context window",
    hint: "It cannot widen the window that a local server has loaded.",
  },
  { name: "maxOutputTokens", label: "Output limit", hint: "The longest reply to ask for." },
] as const;

export function LimitsForm({ limits, onDone }: { limits: Partial<Limits>; onDone: () => void }): ReactNode {
  const [model, setModel] = useState(limits.model ?? null);
  const save = useMutation(
    useTRPC().models.setLimits.mutationOptions({ onSuccess: onDone, meta: { showsOwnError: true } }),
  );
  const isNew = limits.model === undefined;
  // Only a field that showed a limit can remove it.
  const read = (text: string | undefined): number | null | undefined =>
    isNew && !text ? undefined : optionalNumber(text);
  return (
    <DialogForm
      mutation={save}
      submitLabel="Save"
      onSubmit={({ contextTokens, maxOutputTokens }) =>
        save.mutate({
          model: model ?? "",
          contextTokens: read(contextTokens),
          maxOutputTokens: read(maxOutputTokens),
        })
      }
    >
      <Field label="Model">
        <ModelPicker value={model} disabled={!isNew} onValueChange={setModel} />
      </Field>
      {LIMITS.map(({ name, label, hint }) => (
        <Field key={name} label={label} hint={hint}>
          <Input
            name={name}
            type="number"
            min={1}
            defaultValue={limits[name] ?? ""}
            placeholder="Automatic"
          />
        </Field>
      ))}
    </DialogForm>
  );
}
