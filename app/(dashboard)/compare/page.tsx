"use client";

import { skipToken, useQuery } from "@tanstack/react-query";
import { GitCompareArrows } from "lucide-react";
import { parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { workflowHref } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-href";
import { useTRPC } from "@/app/_client/trpc";
import { useShownProject, useWorkspace } from "@/app/_client/workspace";
import { CompareCommitsDialog } from "@/app/_measurements/compare-commits-dialog";
import { ShareButton } from "@/app/_shares/share-button";
import { ButtonLink } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { hasEnded } from "@/server/core/runs/run-status";
import { ComparisonView } from "./_components/comparison-view";
import { ExportMenu } from "./_components/export-menu";
import { SidePickers } from "./_components/side-pickers";

const PARSERS = { base: parseAsString, with: parseAsString };
const REFRESH_MS = 2500;

export default function ComparePage(): ReactNode {
  const [chosen, choose] = useQueryStates(PARSERS, { history: "push" });
  const pair = chosen.base && chosen.with ? { beforeId: chosen.base, afterId: chosen.with } : null;
  const query = useQuery(
    useTRPC().measurements.compare.queryOptions(pair ?? skipToken, {
      refetchInterval: ({ state: { data } }) =>
        [data?.before, data?.after, data?.settlement].some((side) => side && !hasEnded(side.status)) &&
        REFRESH_MS,
    }),
  );
  const comparison = query.data;
  const { currentProject } = useWorkspace();
  const project = useShownProject(comparison?.after.projectId) ?? currentProject;
  const name = comparison?.after.workflow;
  const library = project && { href: `/p/${project.slug}/workflows`, label: "Workflows" };
  return (
    <PageBody className="gap-5">
      <PageHeader
        title="Compare"
        trail={
          library &&
          (name ? [library, { href: workflowHref(project.slug, { name }), label: name }] : [library])
        }
        actions={
          <>
            {project && <CompareCommitsDialog projectId={project.id} workflow={name} />}
            {comparison && (
              <>
                <ShareButton
                  kind="comparison"
                  subjectId={comparison.after.id}
                  baseId={comparison.before.id}
                />
                <ExportMenu comparison={comparison} />
              </>
            )}
          </>
        }
      />
      {project && (
        <SidePickers
          projectId={project.id}
          chosen={chosen}
          sides={comparison ? [comparison.before, comparison.after] : []}
          onChange={(sides) => void choose(sides)}
        />
      )}
      {pair ? (
        <QueryState query={query}>{(loaded) => <ComparisonView comparison={loaded} />}</QueryState>
      ) : (
        <Card>
          <EmptyState
            icon={GitCompareArrows}
            title="Choose two measurements"
            action={library && <ButtonLink href={library.href}>Measure a workflow</ButtonLink>}
          >
            Measure a workflow, change it and measure again. This page says whether the change helped, or
            whether chance explains the difference.
          </EmptyState>
        </Card>
      )}
    </PageBody>
  );
}
