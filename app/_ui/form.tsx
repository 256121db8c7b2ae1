"use client";

import type { ReactNode } from "react";
import { describeError } from "@/app/_client/describe-error";
import { actOnce } from "./act-once";
import { Callout } from "./callout";
import { cn } from "./cn";

interface FormProps {
  /** Gets the text of each control that has a name. */
  onSubmit: (fields: Partial<Record<string, string>>) => void;
  className?: string;
  children: ReactNode;
}

export function Form({ onSubmit, className, children }: FormProps): ReactNode {
  return (
    <form
      // Should it be sent before the page's script has loaded, a password must not end up in the address.
      method="post"
      className={cn("flex flex-col gap-4", className)}
      onSubmit={(event) => {
        event.preventDefault();
        // React carries the event out of a dialog, to a form that the dialog was opened from.
        event.stopPropagation();
        const fields = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
        actOnce(event, () => onSubmit(fields));
      }}
    >
      {children}
    </form>
  );
}

/** The failure of a mutation that has `meta: { showsOwnError: true }`. */
export function FormError({ error }: { error: unknown }): ReactNode {
  return error ? <Callout tone="danger">{describeError(error)}</Callout> : null;
}
