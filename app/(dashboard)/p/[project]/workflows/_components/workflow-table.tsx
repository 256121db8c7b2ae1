"use client";

import { Gauge, Play } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { MeasureDialog } from "@/app/_measurements/measure-dialog";
import { StatusBadge } from "@/app/_work/status-badge";
import { StartRunDialog } from "@/app/_runs/start-run-dialog";
import { Button } from "@/app/_ui/button";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import type { Listed } from "./library";
import { OriginBadge, ProblemBadge } from "./workflow-badges";
import { workflowHref } from "./workflow-href";

export function WorkflowTable({ label, workflows }: { label: string; workflows: Listed[] }): ReactNode {
  const head = (
    <>
      <Th>Workflow</Th>
      <Th className="w-28 max-md:hidden">Origin</Th>
      <Th className="w-52 max-lg:hidden">Last run</Th>
      <Th className="w-48 max-sm:w-24">
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Table label={label} head={head}>
      {workflows.map((workflow) => (
        <WorkflowRow key={workflow.path} workflow={workflow} />
      ))}
    </Table>
  );
}

function WorkflowRow({ workflow }: { workflow: Listed }): ReactNode {
  const project = useProject();
  const { name, description, error, hiddenBy, lastRun } = workflow;
  const canRun = useHasRole("member") && !error && !hiddenBy;
  return (
    <Tr>
      <Td className="py-2.5 wrap-anywhere">
        <div className="flex flex-wrap items-center gap-x-2">
          <RowLink href={workflowHref(project.slug, workflow)}>{name}</RowLink>
          <ProblemBadge {...workflow} />
        </div>
        {error ? (
          <p className="text-danger">
            <span className="text-fg-muted">{workflow.path}:</span> {error.message}
          </p>
        ) : (
          <p className="sm:line-clamp-2 text-fg-muted">
            {hiddenBy ? `${hiddenBy} has the same name, and comes first.` : description}
          </p>
        )}
      </Td>
      <Td className="max-md:hidden">
        <OriginBadge {...workflow} />
      </Td>
      <Td className="text-fg-subtle max-lg:hidden">
        {lastRun ? (
          <Link href={`/runs/${lastRun.id}`} prefetch={false} className="relative flex items-center gap-2">
            <StatusBadge status={lastRun.status} />
            <RelativeTime time={lastRun.createdAt} />
          </Link>
        ) : (
          workflow.isScript && !error && !hiddenBy && "Never"
        )}
      </Td>
      <Td>
        <div className="flex flex-wrap justify-end gap-2">
          {canRun && workflow.isScript && (
            <StartRunDialog
              projectId={project.id}
              workflow={{ name }}
              trigger={
                <Button size="sm" icon={Play} aria-label={`Run ${name}`} className="relative">
                  Run
                </Button>
              }
            />
          )}
          {canRun && (
            <MeasureDialog
              projectId={project.id}
              name={name}
              trigger={
                <Button size="sm" icon={Gauge} aria-label={`Measure ${name}`} className="relative">
                  Measure
                </Button>
              }
            />
          )}
        </div>
      </Td>
    </Tr>
  );
}
