"use client";

import { Switch as Radix } from "radix-ui";
import type { ComponentProps, ReactNode } from "react";
import { useFieldControl } from "./field";

export function Switch(props: ComponentProps<typeof Radix.Root>): ReactNode {
  return (
    <Radix.Root
      {...useFieldControl()}
      className="h-5 w-9 shrink-0 rounded-full bg-line-strong p-0.5 transition-colors disabled:opacity-50 data-[state=checked]:bg-primary"
      {...props}
    >
      <Radix.Thumb className="block size-4 rounded-full bg-white shadow-card transition-transform data-[state=checked]:translate-x-4" />
    </Radix.Root>
  );
}
