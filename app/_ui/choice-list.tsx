// The parts of a searchable list, for use inside cmdk's Command.
import { Command } from "cmdk";
import { Search } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

export function ChoiceSearch(props: ComponentProps<typeof Command.Input>): ReactNode {
  return (
    <div className="flex items-center gap-2 border-b px-3">
      <Search className="size-4 shrink-0 text-fg-subtle" />
      <Command.Input
        className="h-10 min-w-0 flex-1 outline-none placeholder:text-fg-subtle max-sm:text-[1rem]"
        {...props}
      />
    </div>
  );
}

export function ChoiceList({ empty, children }: { empty: string; children: ReactNode }): ReactNode {
  return (
    <Command.List className="max-h-[min(20rem,45dvh)] scroll-py-1 overflow-y-auto p-1">
      <Command.Empty className="px-2 py-6 text-center text-fg-subtle">{empty}</Command.Empty>
      {children}
    </Command.List>
  );
}

export function ChoiceGroup({ heading, children }: { heading: string; children: ReactNode }): ReactNode {
  return (
    <Command.Group heading={<p className="px-2 pt-2 pb-1 text-xs text-fg-subtle">{heading}</p>}>
      {children}
    </Command.Group>
  );
}
