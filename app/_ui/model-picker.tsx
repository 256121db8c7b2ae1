"use client";

import { useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeError } from "@/app/_client/describe-error";
import { useTRPC } from "@/app/_client/trpc";
import { ChoiceList, ChoiceSearch } from "./choice-list";
import { ChoicePopover, type PickerProps } from "./choice-popover";

/** Tells the row for null from every model, whose name it may show. No model's name has a space. */
const NO_MODEL = "no model";

/** Offers the models of the providers that are set up, and takes any other `provider/model` that is typed. */
export function ModelPicker(props: PickerProps): ReactNode {
  return (
    <ChoicePopover title="Choose a model" {...props}>
      {(choose) => <ModelChoices {...props} onValueChange={choose} />}
    </ChoicePopover>
  );
}

function ModelChoices({ value, emptyLabel, onValueChange }: PickerProps): ReactNode {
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
