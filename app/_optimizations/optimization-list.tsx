"use client";

import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { Card } from "@/app/_ui/card";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink } from "@/app/_ui/table";
import { awaitsAdoption, describeAim } from "@/server/core/optimizations/optimization-text";
import type { OptimizationSummary } from "@/server/core/optimizations/optimization-view";
import { OptimizationBadges } from "./optimization-status";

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

function actionOf(view: OptimizationSummary): string {
  if (view.status === "awaiting-approval") return "Review plan";
  if (!awaitsAdoption(view)) return "Open";
  return view.phaseModels ? "Review models" : "Review fixes";
}
