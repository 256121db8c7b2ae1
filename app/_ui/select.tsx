"use client";

import { ChevronDown } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";
import { useFieldControl } from "./field";

interface SelectProps<Value extends string> extends Omit<ComponentProps<"select">, "onChange"> {
  value: Value;
  options: readonly { value: Value; label: string }[];
  onValueChange: (value: Value) => void;
}

/** The browser's own select, which is the best one on a phone. Outside a Field, give it an aria-label. */
export function Select<Value extends string>(props: SelectProps<Value>): ReactNode {
  const { options, onValueChange, className, ...rest } = props;
  return (
    <div className={cn("relative w-full", className)}>
      <select
        {...useFieldControl()}
        className="control appearance-none truncate pr-7"
        onChange={(event) => onValueChange(event.target.value as Value)}
        {...rest}
      >
        {options.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute top-1/2 right-2 size-3.5 -translate-y-1/2 text-fg-subtle" />
    </div>
  );
}
