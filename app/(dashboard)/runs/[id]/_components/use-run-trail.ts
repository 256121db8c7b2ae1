import { useQuery } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useTRPC } from "@/app/_client/trpc";
import { useShownProject } from "@/app/_client/workspace";
import { useHotkeys } from "@/app/_ui/use-hotkeys";
import { KINDS } from "@/app/_work/work-kinds";
import type { RunSummary } from "@/server/core/runs/run-view";
import { kindOf, workHref } from "@/server/core/work/work-kind";

/** Places a run among the others: gives the pages above it, and lets [ and ] open the runs beside it. */
export function useRunTrail({ id, projectId, parentId }: RunSummary): { href: string; label: string }[] {
  const router = useRouter();
  const project = useShownProject(projectId);
  const { data: adjacent } = useQuery(useTRPC().runs.adjacent.queryOptions({ id }));
  function open(runId: string | null | undefined): void {
    if (runId) router.push(`/runs/${runId}`);
  }
  useHotkeys({ "[": () => open(adjacent?.newerId), "]": () => open(adjacent?.olderId) });
  if (!project) return [];
  const parentKind = parentId && kindOf(parentId);
  return [
    { href: `/p/${project.slug}`, label: project.name },
    { href: `/p/${project.slug}/runs`, label: "Runs" },
    ...(parentKind ? [{ href: workHref(parentKind, parentId), label: KINDS[parentKind].title }] : []),
  ];
}
