"use client";

import type { ReactNode } from "react";
import { ModelListField } from "@/app/_ui/model-list-field";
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
      <ModelListField
        hint="Add several to see them side by side. Each gets all the trials."
        placeholder="The project's model"
        value={models}
        onChange={(chosen) => onChange({ runtimes, models: chosen })}
      />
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
