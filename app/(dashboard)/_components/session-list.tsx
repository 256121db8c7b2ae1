import { useInfiniteQuery } from "@tanstack/react-query";
import { LoaderCircle, Plus } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { type Project, useHasRole } from "@/app/_client/workspace";
import { STATUS_LOOKS } from "@/app/_work/status-badge";
import { cn } from "@/app/_ui/cn";
import { Skeleton } from "@/app/_ui/skeleton";
import { TONE_TEXT } from "@/app/_ui/tone";
import { describeStatus, isLive } from "@/server/core/runs/run-status";

type Session = ApiOutputs["sessions"]["list"]["sessions"][number];

const REFRESH_MS = 4000;
const ROW =
  "flex min-h-8 items-center gap-2.5 rounded-md px-2.5 text-fg-muted hover:bg-muted aria-[current]:bg-muted aria-[current]:text-fg max-md:min-h-10";

export function SessionList({ project }: { project: Project }): ReactNode {
  const pathname = usePathname();
  const canWrite = useHasRole("member");
  const list = useInfiniteQuery(
    useTRPC().sessions.list.infiniteQueryOptions(
      { projectId: project.id },
      { getNextPageParam: (page) => page.nextCursor, refetchInterval: REFRESH_MS },
    ),
  );
  const sessions = list.data?.pages.flatMap((page) => page.sessions);
  const base = `/p/${project.slug}/sessions`;
  const linkTo = (href: string) => ({
    href,
    "aria-current": pathname === href ? ("page" as const) : undefined,
  });

  return (
    <div role="group" aria-label="Sessions" className="space-y-px">
      <p className="px-2.5 pb-1 text-xs font-medium text-fg-subtle">Sessions</p>
      {canWrite && (
        <Link {...linkTo(base)} className={cn(ROW, "font-medium")}>
          <Plus className="size-4" strokeWidth={1.75} /> New session
        </Link>
      )}
      {sessions?.map((session) => (
        <Link
          key={session.id}
          {...linkTo(`${base}/${session.id}`)}
          prefetch={false}
          title={session.title}
          className={ROW}
        >
          <SessionRow {...session} />
        </Link>
      ))}
      {list.isPending && <Skeleton className="mx-2.5 mt-2" />}
      {list.isLoadingError && <p className="px-2.5 py-1.5 text-fg-subtle">Sessions did not load.</p>}
      {!canWrite && sessions?.length === 0 && <p className="px-2.5 py-1.5 text-fg-subtle">None yet</p>}
      {list.hasNextPage && (
        <button
          type="button"
          className={cn(ROW, "w-full text-fg-subtle")}
          onClick={() => void list.fetchNextPage()}
        >
          Show older
        </button>
      )}
    </div>
  );
}

function SessionRow({ title, isWorking, work }: Session): ReactNode {
  return (
    <>
      <span className="min-w-0 flex-1 py-1.5">
        <span className="block truncate">{title}</span>
        {work && <WorkState {...work} />}
      </span>
      {isWorking && (
        <LoaderCircle
          role="img"
          aria-label="The agent is working"
          className="size-3.5 shrink-0 animate-spin"
        />
      )}
    </>
  );
}

function WorkState({ noun, status }: NonNullable<Session["work"]>): ReactNode {
  const { tone, icon: Icon } = STATUS_LOOKS[status];
  return (
    <span className={cn("flex items-center gap-1 text-xs", TONE_TEXT[tone])}>
      <Icon className={cn("size-3 shrink-0", isLive(status) && "animate-spin")} />
      {noun} {describeStatus(status)}
    </span>
  );
}
