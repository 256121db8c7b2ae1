import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { ModelPicker } from "@/app/_ui/model-picker";
import { optionalNumber, type Price } from "./model-settings";

export const RATES = [
  { name: "input", label: "Input", isOptional: false },
  { name: "output", label: "Output", isOptional: false },
  { name: "cacheRead", label: "Cache read", isOptional: true },
  { name: "cacheWrite", label: "Cache write", isOptional: true },
] as const;

export function PriceForm({ price, onDone }: { price: Partial<Price>; onDone: () => void }): ReactNode {
  const [model, setModel] = useState(price.model ?? null);
  const save = useMutation(
    useTRPC().models.setPrice.mutationOptions({ onSuccess: onDone, meta: { showsOwnError: true } }),
  );
  return (
    <DialogForm
      mutation={save}
      submitLabel="Save"
      onSubmit={({ input, output, cacheRead, cacheWrite }) =>
        save.mutate({
          model: model ?? "",
          input: Number(input),
          output: Number(output),
          cacheRead: optionalNumber(cacheRead),
          cacheWrite: optionalNumber(cacheWrite),
        })
      }
    >
      <Field label="Model">
        <ModelPicker value={model} disabled={price.model !== undefined} onValueChange={setModel} />
      </Field>
      <div className="grid grid-cols-2 gap-4">
        {RATES.map(({ name, label, isOptional }) => (
          <Field key={name} label={label}>
            <Input
              name={name}
              type="number"
              min={0}
              step="any"
              defaultValue={price[name] ?? ""}
              placeholder={isOptional ? "Same as input" : undefined}
              required={!isOptional}
            />
          </Field>
        ))}
      </div>
    </DialogForm>
  );
}
