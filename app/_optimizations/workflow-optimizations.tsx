"use client";

import { useQuery } from "@tanstack/react-query";
import { Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { OptimizationList } from "./optimization-list";
import { UnprovenBadge } from "./optimization-status";

interface WorkflowKey {
  projectId: string;
  workflow: string;
}

/** A workflow's optimizations, and the failures that they have repaired. */
export function WorkflowOptimizations(key: WorkflowKey): ReactNode {
  const query = useQuery(useTRPC().optimizations.list.queryOptions(key));
  return (
    <QueryState query={query}>
      {(optimizations) =>
        optimizations.length === 0 ? (
          <Card>
            <EmptyState icon={Wrench} title="Not optimized yet">
              Optimize measures this workflow, has an agent repair its most frequent failure, and keeps the
              fix if fresh trials prove it. Find cheaper models searches for the cheapest model that each
              phase can do with.
            </EmptyState>
          </Card>
        ) : (
          <div className="space-y-6">
            <OptimizationList optimizations={optimizations} />
            <FailureCatalog {...key} />
          </div>
        )
      }
    </QueryState>
  );
}

function FailureCatalog(key: WorkflowKey): ReactNode {
  const { data } = useQuery(useTRPC().optimizations.catalog.queryOptions(key));
  if (!data?.length) return null;
  const head = ["Category", "Pattern", "Root cause", "Fix", "Kept"].map((title) => (
    <Th key={title}>{title}</Th>
  ));
  return (
    <Section
      title="Failure catalog"
      description="What kept fixes have repaired. Later fixers are told of it."
    >
      <Card>
        <Table label="Failure catalog" head={head}>
          {data.map((entry) => (
            <Tr key={`${entry.optimizationId} ${entry.round}`}>
              <Td>
                <RowLink href={`/optimizations/${entry.optimizationId}`}>{entry.category}</RowLink>{" "}
                {entry.unproven && <UnprovenBadge />}
              </Td>
              <Td className="min-w-48 font-mono text-xs whitespace-normal wrap-anywhere">{entry.pattern}</Td>
              <Td className="min-w-48 whitespace-normal wrap-anywhere">{entry.cause ?? "Not stated"}</Td>
              <Td className="min-w-48 whitespace-normal wrap-anywhere">{entry.fix ?? "Not stated"}</Td>
              <Td>
                <RelativeTime time={entry.at} />
              </Td>
            </Tr>
          ))}
        </Table>
      </Card>
    </Section>
  );
}
