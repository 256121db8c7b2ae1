"use client";

import type { ReactNode } from "react";
import { ButtonLink } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { QueryState } from "@/app/_ui/query-state";
import { workHref, type WorkKind } from "@/server/core/work/work-kind";
import type { LiveWork } from "./use-live-work";
import { KINDS } from "./work-kinds";

interface WorkCardProps<View> {
  kind: WorkKind;
  id: string;
  live: LiveWork<View>;
  plan: (view: View) => ReactNode;
  controls: (view: View) => ReactNode;
  /** Its progress or its outcome, under a `WorkHeading`. */
  children: (view: View) => ReactNode;
}

/** The whole life of a piece of work in one card: its plan, then its progress, then its outcome. */
export function WorkCard<View>({ kind, id, live, plan, controls, children }: WorkCardProps<View>): ReactNode {
  if (live.data !== undefined && live.status === "awaiting-approval") return plan(live.data);
  return (
    <Card role="group" aria-label={KINDS[kind].title}>
      <QueryState query={live}>
        {(view) => (
          <>
            <div className="space-y-3 p-4">{children(view)}</div>
            <CardFooter className="py-2">
              <ButtonLink
                variant="ghost"
                size="sm"
                className="mr-auto -ml-2"
                href={workHref(kind, id)}
                prefetch={false}
              >
                Open {kind}
              </ButtonLink>
              {controls(view)}
            </CardFooter>
          </>
        )}
      </QueryState>
    </Card>
  );
}

/** `children` are its badges. */
export function WorkHeading({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-2">
      <h2 className="mr-auto text-base font-semibold wrap-anywhere">{title}</h2>
      {children}
    </div>
  );
}
