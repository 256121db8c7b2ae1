"use client";

import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/app/_ui/button";
import { Field } from "@/app/_ui/field";
import { ModelPicker } from "@/app/_ui/model-picker";
import type { VariantOptions } from "@/server/core/measurements/measurement-options";
import { RUNTIME_NAMES } from "@/server/core/project-settings";

type Variants = Required<Omit<VariantOptions, "skill">>;

/** The models and runtimes to measure. With several, each pairing gets its own trials. */
export function VariantFields({
  value,
  onChange,
}: {
  value: Variants;
  onChange: (value: Variants) => void;
}): ReactNode {
  const { models, runtimes } = value;
  return (
    <>
      <Field label="Models" hint="Add several to see them side by side. Each gets all the trials.">
        <ModelPicker
          value={null}
          placeholder={models.length === 0 ? "The project's model" : "Add another model"}
          onValueChange={(model) => model && onChange({ runtimes, models: [...new Set([...models, model])] })}
        />
        <div className="flex flex-wrap gap-1.5 empty:hidden">
          {models.map((model) => (
            <Button
              key={model}
              size="sm"
              icon={X}
              aria-label={`Remove ${model}`}
              className="max-w-full"
              onClick={() => onChange({ runtimes, models: models.filter((other) => other !== model) })}
            >
              <span className="one-line">{model}</span>
            </Button>
          ))}
        </div>
      </Field>
      <fieldset className="space-y-1.5">
        <legend className="font-medium">Runtimes</legend>
        <div className="flex flex-wrap gap-x-5 gap-y-1.5">
          {RUNTIME_NAMES.map((name) => (
            <label key={name} className="flex items-center gap-1.5">
              <input
                type="checkbox"
                className="accent-primary"
                checked={runtimes.includes(name)}
                onChange={({ target }) =>
                  onChange({
                    models,
                    runtimes: target.checked
                      ? [...runtimes, name]
                      : runtimes.filter((other) => other !== name),
                  })
                }
              />
              {name}
            </label>
          ))}
        </div>
        <p className="text-xs text-fg-subtle">With none ticked, the project&apos;s is used.</p>
      </fieldset>
    </>
  );
}
