"use client";

import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";
import { Field } from "./field";
import { ModelPicker } from "./model-picker";

interface ModelListProps {
  hint: ReactNode;
  /** Shown while the list is empty. */
  placeholder: string;
  value: string[];
  onChange: (models: string[]) => void;
}

/** Several models, added one at a time. */
export function ModelListField({ hint, placeholder, value, onChange }: ModelListProps): ReactNode {
  return (
    <Field label="Models" hint={hint}>
      <ModelPicker
        value={null}
        placeholder={value.length === 0 ? placeholder : "Add another model"}
        onValueChange={(model) => model && onChange([...new Set([...value, model])])}
      />
      <div className="flex flex-wrap gap-1.5 empty:hidden">
        {value.map((model) => (
          <Button
            key={model}
            size="sm"
            icon={X}
            aria-label={`Remove ${model}`}
            className="max-w-full"
            onClick={() => onChange(value.filter((other) => other !== model))}
          >
            <span className="one-line">{model}</span>
          </Button>
        ))}
      </div>
    </Field>
  );
}
