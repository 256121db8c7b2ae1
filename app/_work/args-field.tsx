"use client";

import { type ReactNode, useState } from "react";
import { Field } from "@/app/_ui/field";
import { Textarea } from "@/app/_ui/input";
import { argsWarning } from "@/server/core/runs/args-warning";

interface ArgsFieldProps {
  /** With `onChange`. Without them, the form reads it as `argsText`. */
  value?: string;
  onChange?: (text: string) => void;
  defaultValue?: string;
  hint?: string | null;
  isLabelHidden?: boolean;
}

/** A workflow's input, with a warning while it is broken JSON. */
export function ArgsField({
  value,
  onChange,
  defaultValue = "",
  hint,
  isLabelHidden,
}: ArgsFieldProps): ReactNode {
  const [ownText, setOwnText] = useState(defaultValue);
  const text = value ?? ownText;
  const warning = argsWarning(text);
  return (
    <Field
      label={isLabelHidden ? <span className="sr-only">Args</span> : "Args"}
      hint={
        warning ? (
          <span className="text-warning wrap-anywhere">{warning}</span>
        ) : (
          (hint ?? "Optional: plain text, or a JSON object or array.")
        )
      }
      className={isLabelHidden ? "gap-y-0" : undefined}
    >
      <Textarea
        name="argsText"
        className="font-mono text-xs"
        value={text}
        onChange={({ target }) => (onChange ?? setOwnText)(target.value)}
      />
    </Field>
  );
}
