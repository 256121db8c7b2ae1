"use client";

import { Bot, Check, ChevronDown } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/app/_ui/button";
import { cn } from "@/app/_ui/cn";
import { DropdownMenu, MenuItem } from "@/app/_ui/dropdown-menu";
import { runtimeLabel } from "@/server/core/agents/runtimes";
import type { RuntimeProps } from "./runtime-select";
import { useRuntimeChoices } from "./use-runtimes";

/** A session's runtime, beside its model. */
export function RuntimeMenu({ value, onValueChange }: RuntimeProps): ReactNode {
  const choices = useRuntimeChoices();
  const trigger = (
    <Button variant="ghost" size="sm" icon={Bot} aria-label={`Runtime: ${runtimeLabel(value)}`}>
      {value !== "builtin" && <span className="@max-lg:hidden">{runtimeLabel(value)}</span>}
      <ChevronDown className="text-fg-subtle" />
    </Button>
  );
  return (
    <DropdownMenu trigger={trigger} align="start">
      {choices.map(({ value: runtime, label, lack }) => (
        <MenuItem key={runtime} onSelect={() => onValueChange(runtime)}>
          <span className="flex-1 font-medium">{label}</span>
          {lack && <span className="text-xs text-fg-muted">{lack}</span>}
          <Check className={cn(runtime !== value && "invisible")} />
        </MenuItem>
      ))}
    </DropdownMenu>
  );
}
