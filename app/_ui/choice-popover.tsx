"use client";

import { ChevronDown } from "lucide-react";
import { Popover } from "radix-ui";
import { type ReactNode, use, useState } from "react";
import { cn } from "./cn";
import { NoteEdit } from "./dialog-edits";
import { useFieldControl } from "./field";

export interface PickerProps {
  /** Null for no choice. */
  value: string | null;
  onValueChange: (value: string | null) => void;
  /** What null means, as in "The run's model". Without it, null cannot be chosen. */
  emptyLabel?: string;
  /** Shown while there is no choice, when null cannot be chosen. */
  placeholder?: string;
  /** Needed outside a Field. */
  "aria-label"?: string;
  disabled?: boolean;
  className?: string;
}

interface ChoicePopoverProps extends PickerProps {
  /** Names the list, as in "Choose a model". */
  title: string;
  children: (choose: (value: string | null) => void) => ReactNode;
}

/** A control that shows a value, and opens a searchable list in its place. */
export function ChoicePopover(props: ChoicePopoverProps): ReactNode {
  const {
    value,
    onValueChange,
    emptyLabel,
    title,
    placeholder = title,
    className,
    children,
    ...trigger
  } = props;
  const [isOpen, setIsOpen] = useState(false);
  const noteEdit = use(NoteEdit);
  function choose(chosen: string | null): void {
    setIsOpen(false);
    if (chosen === value) return;
    noteEdit();
    onValueChange(chosen);
  }
  return (
    <Popover.Root modal open={isOpen} onOpenChange={setIsOpen}>
      <Popover.Trigger
        {...useFieldControl()}
        {...trigger}
        role="combobox"
        className={cn("control flex items-center gap-2 pr-2 text-left", className)}
      >
        <span className={cn("flex-1 truncate", value === null && "text-fg-subtle")}>
          {value ?? emptyLabel ?? placeholder}
        </span>
        <ChevronDown className="size-3.5 shrink-0 text-fg-subtle" />
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={title}
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="floating w-(--radix-popover-trigger-width) min-w-72"
        >
          {children(choose)}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
