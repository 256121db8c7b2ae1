import { parseAsArrayOf, parseAsInteger, useQueryState } from "nuqs";
import type { ChangeChoice, ChangeView } from "@/server/core/runs/change-view";

export interface Choice {
  chosen: ChangeView[];
  /** The same, for a merge or an adoption. */
  selection: ChangeChoice;
  has: (change: ChangeView) => boolean;
  set: (changes: ChangeView[], isIncluded: boolean) => void;
}

/** Which changes are included. The address holds the numbers of those that differ from the default. */
export function useChoice(changes: ChangeView[]): Choice {
  const [toggled, setToggled] = useQueryState("toggled", parseAsArrayOf(parseAsInteger).withDefault([]));
  const numbers = new Map(changes.map(({ branch }, index) => [branch, index + 1]));
  const numberOf = ({ branch }: ChangeView): number => numbers.get(branch) ?? 0;
  const has = (change: ChangeView): boolean =>
    !change.isGone && change.isUnfinished === toggled.includes(numberOf(change));
  const chosen = changes.filter(has);
  return {
    ...{ chosen, has, selection: { only: chosen.map(({ branch }) => branch) } },
    set(some, isIncluded) {
      const others = toggled.filter((number) => !some.map(numberOf).includes(number));
      const differing = some.filter(({ isUnfinished }) => isUnfinished === isIncluded).map(numberOf);
      void setToggled([...others, ...differing].sort((a, b) => a - b));
    },
  };
}
