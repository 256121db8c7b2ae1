"use client";

import { useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { Check, ChevronDown } from "lucide-react";
import { Popover } from "radix-ui";
import { type ReactNode, useState } from "react";
import { describeError } from "@/app/_client/describe-error";
import { useTRPC } from "@/app/_client/trpc";
import { ChoiceList, ChoiceSearch } from "./choice-list";
import { cn } from "./cn";
import { useFieldControl } from "./field";

/** Tells the row for null from every model, whose name it may show. No model's name has a space. */
const NO_MODEL = "no model";

interface ModelPickerProps {
  /** `provider/model`, or null for no choice. */
  value: string | null;
  onValueChange: (model: string | null) => void;
  /** What null means, as in "The run's model". Without it, null cannot be chosen. */
  emptyLabel?: string;
  /** Shown while there is no choice, when null cannot be chosen. */
  placeholder?: string;
  /** Needed outside a Field. */
  "aria-label"?: string;
  disabled?: boolean;
  className?: string;
}

/** Offers the models of the providers that are set up, and takes any other that is typed. */
export function ModelPicker(props: ModelPickerProps): ReactNode {
  const { value, onValueChange, emptyLabel, placeholder = "Choose a model", className, ...trigger } = props;
  const [isOpen, setIsOpen] = useState(false);
  function choose(model: string | null): void {
    setIsOpen(false);
    if (model !== value) onValueChange(model);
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
          aria-label="Choose a model"
          align="end"
          sideOffset={4}
          collisionPadding={8}
          className="floating w-(--radix-popover-trigger-width) min-w-72"
        >
          <ModelChoices value={value} emptyLabel={emptyLabel} onValueChange={choose} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

function ModelChoices({ value, emptyLabel, onValueChange }: ModelPickerProps): ReactNode {
  const choices = useQuery(useTRPC().models.choices.queryOptions());
  const [search, setSearch] = useState("");
  const typed = search.trim();
  const known = [...new Set([...(value === null ? [] : [value]), ...(choices.data?.choices ?? [])])];
  const options = [
    ...(emptyLabel !== undefined && typed === "" ? [{ model: null, label: emptyLabel }] : []),
    ...known
      .filter((model) => model.toLowerCase().includes(typed.toLowerCase()))
      .map((model) => ({ model, label: model })),
    ...(/^\S+\/\S+$/.test(typed) && !known.includes(typed) ? [{ model: typed, label: `Use ${typed}` }] : []),
  ];
  return (
    <Command label="Model" shouldFilter={false}>
      <ChoiceSearch placeholder="Search, or type provider/model" value={search} onValueChange={setSearch} />
      <ChoiceList empty="Type the whole name, such as local/qwen3.">
        {options.map(({ model, label }) => (
          <Command.Item
            key={model ?? NO_MODEL}
            value={model ?? NO_MODEL}
            className="menu-row"
            onSelect={() => onValueChange(model)}
          >
            <span className="flex-1 truncate">{label}</span>
            {model === value && <Check />}
          </Command.Item>
        ))}
      </ChoiceList>
      {choices.error && <p className="border-t px-3 py-2 text-danger">{describeError(choices.error)}</p>}
    </Command>
  );
}
