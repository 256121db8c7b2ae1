"use client";

import { useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { describeError } from "@/app/_client/describe-error";
import { useTRPC } from "@/app/_client/trpc";
import { ChoiceList, ChoiceSearch } from "@/app/_ui/choice-list";
import { ChoicePopover, type PickerProps } from "@/app/_ui/choice-popover";
import { revisionSchema } from "@/server/core/runs/pinned-ref";

/** No ref's name has a space. */
const NO_REF = "no ref";

type RefPickerProps = PickerProps & { projectId: string };

/** Offers a project's branches, pull requests and tags, and takes any other name or commit that is typed. */
export function RefPicker({ projectId, ...props }: RefPickerProps): ReactNode {
  return (
    <ChoicePopover title="Choose a commit" {...props}>
      {(choose) => <RefChoices {...props} projectId={projectId} onValueChange={choose} />}
    </ChoicePopover>
  );
}

function RefChoices({ projectId: id, value, emptyLabel, onValueChange }: RefPickerProps): ReactNode {
  const { refs } = useTRPC().projects;
  const own = useQuery(refs.queryOptions({ id }));
  // Apart, since an origin can be slow or out of reach.
  const atOrigin = useQuery(refs.queryOptions({ id, atOrigin: true }, { retry: false }));
  const [search, setSearch] = useState("");
  const typed = search.trim();
  const known = new Map(
    [...(own.data ?? []), ...(atOrigin.data ?? [])].map(({ ref, label }) => [ref, label]),
  );
  const isNew = !known.has(typed) && revisionSchema.safeParse(typed).success;
  const options = [
    ...(emptyLabel !== undefined && typed === "" ? [{ ref: null, text: emptyLabel, kind: "" }] : []),
    ...Array.from(known, ([ref, kind]) => ({ ref, text: ref, kind })).filter(({ ref, kind }) =>
      `${ref} ${kind}`.toLowerCase().includes(typed.toLowerCase()),
    ),
    ...(isNew ? [{ ref: typed, text: `Use ${typed}`, kind: "" }] : []),
  ];
  const error = own.error ?? atOrigin.error;
  return (
    <Command label="Commit" shouldFilter={false}>
      <ChoiceSearch
        placeholder="Branch, tag, commit or pull/7/head"
        value={search}
        onValueChange={setSearch}
      />
      <ChoiceList empty={atOrigin.isPending ? "Asking the origin…" : "Type a name or a commit's id."}>
        {options.map(({ ref, text, kind }) => (
          <Command.Item
            key={ref ?? NO_REF}
            value={ref ?? NO_REF}
            className="menu-row"
            onSelect={() => onValueChange(ref)}
          >
            <span className="flex-1 truncate">{text}</span>
            <span className="text-xs text-fg-subtle">{kind}</span>
            {ref === value && <Check />}
          </Command.Item>
        ))}
      </ChoiceList>
      {error && <p className="border-t px-3 py-2 wrap-anywhere text-danger">{describeError(error)}</p>}
    </Command>
  );
}
