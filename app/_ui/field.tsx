"use client";

import { createContext, type ReactNode, use, useId } from "react";
import { cn } from "./cn";

interface ControlProps {
  id?: string;
  "aria-describedby"?: string;
  "aria-invalid"?: true;
}

const FieldContext = createContext<ControlProps>({});

/** What ties a control to the label, hint and error of the Field around it. */
export function useFieldControl(): ControlProps {
  return use(FieldContext);
}

interface FieldProps {
  label: ReactNode;
  hint?: ReactNode;
  error?: string;
  /** `row` puts the words on the left and the control on the right, as settings pages do. */
  layout?: "stack" | "row";
  className?: string;
  children: ReactNode;
}

export function Field({ label, hint, error, layout = "stack", className, children }: FieldProps): ReactNode {
  const id = useId();
  const control: ControlProps = {
    id,
    "aria-describedby": [hint && `${id}-hint`, error && `${id}-error`].filter(Boolean).join(" ") || undefined,
    "aria-invalid": error ? true : undefined,
  };
  const isRow = layout === "row";
  const hintText = hint && (
    <p id={`${id}-hint`} className={cn("text-fg-subtle", !isRow && "text-xs")}>
      {hint}
    </p>
  );
  return (
    <div className={cn("grid gap-1.5", isRow && "gap-x-8 p-4 sm:grid-cols-[1fr_18rem]", className)}>
      <div className="min-w-0">
        <label htmlFor={id} className="font-medium">
          {label}
        </label>
        {isRow && hintText}
      </div>
      <div className={cn("flex min-w-0 flex-col gap-1.5", isRow && "sm:items-end")}>
        <FieldContext value={control}>{children}</FieldContext>
        {!isRow && hintText}
        {error && (
          <p id={`${id}-error`} role="alert" className="text-xs text-danger">
            {error}
          </p>
        )}
      </div>
    </div>
  );
}
