"use client";

import { Switch as Radix } from "radix-ui";
import { type ComponentProps, type ReactNode, use } from "react";
import { NoteEdit } from "./dialog-edits";
import { useFieldControl } from "./field";

export function Switch(props: ComponentProps<typeof Radix.Root>): ReactNode {
  const noteEdit = use(NoteEdit);
  return (
    <Radix.Root
      {...useFieldControl()}
      className="h-5 w-9 shrink-0 rounded-full bg-line-strong p-0.5 transition-colors disabled:opacity-50 data-[state=checked]:bg-primary"
      onClick={noteEdit}
      {...props}
    >
      <Radix.Thumb className="block size-4 rounded-full bg-white shadow-card transition-transform data-[state=checked]:translate-x-4" />
    </Radix.Root>
  );
}
