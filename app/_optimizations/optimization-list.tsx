"use client";

import { useQuery } from "@tanstack/react-query";
import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink } from "@/app/_ui/table";
import { describeAim } from "@/server/core/optimizations/optimization-text";
import type { OptimizationSummary } from "@/server/core/optimizations/optimization-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { OptimizationBadges } from "./optimization-status";

const REFRESH_MS = 3000;

/** For the Inbox, oldest first: those that need a person, and those under way. */
export function OpenOptimizations({ projectId }: { projectId: string }): ReactNode {
  const { data } = useQuery(
    useTRPC().optimizations.list.queryOptions({ projectId, isOpen: true }, { refetchInterval: REFRESH_MS }),
  );
  if (!data?.length) return null;
  return (
    <Section title="Optimizations">
      <OptimizationList optimizations={data.toReversed()} />
    </Section>
  );
}

export function OptimizationList({ optimizations }: { optimizations: OptimizationSummary[] }): ReactNode {
  return (
    <Card>
      <ul className="divide-y">
        {optimizations.map((view) => (
          <li
            key={view.id}
            className="relative flex items-center gap-3 px-4 py-2.5 first:rounded-t-lg last:rounded-b-lg hover:bg-subtle"
          >
            <div className="min-w-0 flex-1 wrap-anywhere">
              <div className="flex flex-wrap items-center gap-x-2">
                <RowLink href={`/optimizations/${view.id}`}>{view.workflow}</RowLink>
                <OptimizationBadges optimization={view} />
              </div>
              <p className="sm:line-clamp-2 text-fg-muted">
                {view.reason ?? view.activity ?? describeAim(view.options)}
              </p>
            </div>
            <RelativeTime time={view.endedAt ?? view.createdAt} className="text-fg-subtle" />
            <span aria-hidden className="flex items-center gap-0.5 font-medium text-accent">
              <span className="max-sm:hidden">{actionOf(view)}</span>
              <ChevronRight className="size-4" />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function actionOf({ status, branch, adoptedAt }: OptimizationSummary): string {
  if (status === "awaiting-approval") return "Review plan";
  return hasEnded(status) && branch !== null && adoptedAt === null ? "Review fixes" : "Open";
}
