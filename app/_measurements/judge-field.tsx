"use client";

import { type ReactNode, useState } from "react";
import { Field } from "@/app/_ui/field";
import { ModelPicker } from "@/app/_ui/model-picker";

/** Puts `judgeModel` in its Form, which is empty for the project's model. */
export function JudgeField({ defaultValue = null }: { defaultValue?: string | null }): ReactNode {
  const [model, setModel] = useState(defaultValue);
  return (
    <Field label="Judge" hint="The model that decides Judge: criteria, whatever the task runs on.">
      <ModelPicker value={model} emptyLabel="The project's model" onValueChange={setModel} />
      <input type="hidden" name="judgeModel" value={model ?? ""} />
    </Field>
  );
}
