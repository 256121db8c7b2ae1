import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { DiffView } from "@/app/_ui/diff-view";
import { QueryState } from "@/app/_ui/query-state";

export function TextDiff(texts: { name: string; before: string; after: string }): ReactNode {
  const diff = useQuery(useTRPC().workflows.diff.queryOptions(texts, { staleTime: Infinity }));
  return (
    <QueryState query={diff}>{(patch) => <DiffView patch={patch} className="max-h-[55dvh]" />}</QueryState>
  );
}
