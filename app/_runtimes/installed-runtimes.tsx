"use client";

import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleDashed, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { SkeletonRows } from "@/app/_ui/skeleton";
import { OUTSIDE_RUNTIMES, runtimeLabel } from "@/server/core/agents/runtimes";
import { type FoundProgram, lackOf } from "./use-runtimes";

export function InstalledRuntimes(): ReactNode {
  const query = useQuery(useTRPC().runtimes.list.queryOptions());
  return (
    <Section
      title="Runtimes"
      description="Coding agents on this server's machine that can stand in for the built-in agent. Choose one on a plan, in a session or in a project's settings."
    >
      <Card>
        <QueryState query={query} skeleton={<SkeletonRows rows={OUTSIDE_RUNTIMES.length} />}>
          {(programs) => (
            <ul aria-label="Runtimes" className="divide-y">
              {programs.map((program) => (
                <ProgramRow key={program.runtime} program={program} />
              ))}
            </ul>
          )}
        </QueryState>
      </Card>
    </Section>
  );
}

function ProgramRow({ program }: { program: FoundProgram }): ReactNode {
  const { runtime, file, version, problem } = program;
  const look =
    problem === null
      ? ({ tone: "success", icon: CircleCheck } as const)
      : file === null
        ? ({ tone: "neutral", icon: CircleDashed } as const)
        : ({ tone: "warning", icon: TriangleAlert } as const);
  return (
    <li className="space-y-0.5 px-4 py-3">
      <p className="flex flex-wrap items-center gap-x-2">
        <span className="font-medium">{runtimeLabel(runtime)}</span>
        <span className="flex-1 text-fg-muted tabular-nums">{version}</span>
        <Badge {...look}>{lackOf(program) ?? "Installed"}</Badge>
      </p>
      <p className="text-fg-subtle wrap-anywhere">{problem ?? <code className="text-xs">{file}</code>}</p>
    </li>
  );
}
