"use client";

import Link from "next/link";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { workflowHref } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-href";
import { statusOf } from "@/app/_client/describe-error";
import { useShownProject } from "@/app/_client/workspace";
import { BeforeAfter } from "@/app/_optimizations/before-after";
import { OptimizationControls } from "@/app/_optimizations/optimization-controls";
import { OptimizationPlanCard } from "@/app/_optimizations/optimization-plan";
import { OptimizationBadges, OptimizationNotice } from "@/app/_optimizations/optimization-status";
import { useLiveOptimization } from "@/app/_optimizations/use-live-optimization";
import { Elapsed } from "@/app/_runs/run-figures";
import { Card } from "@/app/_ui/card";
import { CodeBlock } from "@/app/_ui/code-block";
import { NotFoundState } from "@/app/_ui/not-found-state";
import { PageBody, PageHeader, Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { describeAim, describeHeldOut } from "@/server/core/optimizations/optimization-text";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { OptimizationStats } from "./_components/optimization-stats";
import { RoundRow } from "./_components/round-row";
import { SearchResults } from "./_components/search-results";

interface Props {
  optimization: OptimizationDetail;
}

export default function OptimizationPage(): ReactNode {
  const query = useLiveOptimization(useParams<{ id: string }>().id);
  if ([400, 404].includes(statusOf(query.error) ?? 0)) return <NotFoundState />;
  const isPlan = query.data?.status === "awaiting-approval";
  return (
    <PageBody width={isPlan ? "narrow" : "wide"}>
      <QueryState query={query}>
        {(optimization) => (
          <>
            <Header optimization={optimization} />
            <OptimizationNotice optimization={optimization} isStale={query.isStale} />
            {isPlan && <OptimizationPlanCard optimization={optimization} />}
            {optimization.startedAt !== null && <Results optimization={optimization} />}
          </>
        )}
      </QueryState>
    </PageBody>
  );
}

function Header({ optimization }: Props): ReactNode {
  const { workflow, startedAt, decidedBy, adoptedBy } = optimization;
  const project = useShownProject(optimization.projectId);
  const trail = project && [
    { href: `/p/${project.slug}/workflows`, label: "Workflows" },
    { href: workflowHref(project.slug, { name: workflow }), label: workflow },
  ];
  if (optimization.status === "awaiting-approval")
    return <PageHeader title="Optimization plan" trail={trail} />;
  return (
    <PageHeader
      title={`${optimization.search ? "Model search for" : "Optimization of"} ${workflow}`}
      trail={trail}
      status={<OptimizationBadges optimization={optimization} />}
      description={
        <p>
          {describeAim(optimization.options)} · <RelativeTime time={startedAt ?? optimization.createdAt} />
          {startedAt && (
            <>
              {" "}
              · <Elapsed {...optimization} /> · approved by {decidedBy}
            </>
          )}
          {adoptedBy && ` · adopted by ${adoptedBy}`}
        </p>
      }
      actions={<OptimizationControls optimization={optimization} />}
    />
  );
}

function Results({ optimization }: Props): ReactNode {
  const { baseline, latest, options, remedies, rounds, branch, search } = optimization;
  if (search) return <SearchResults optimization={optimization} search={search} />;
  const heldOut = describeHeldOut(optimization);
  return (
    <>
      <OptimizationStats optimization={optimization} />
      {baseline.runs > 0 && (
        <Section
          title="Success rate"
          description="Each with its 95% interval. The dashed line is the target."
        >
          <Card className="px-4 py-3">
            <BeforeAfter
              sides={[
                ["Baseline", baseline],
                [heldOut && branch ? "Held out" : "Latest", latest],
              ]}
              options={options}
            />
          </Card>
        </Section>
      )}
      {remedies.length > 0 && (
        <Section title="Tried without a fixer">
          <Card className="divide-y">
            {remedies.map(({ text, runId }) => (
              <p key={text} className="px-4 py-2.5">
                {text}{" "}
                {runId && (
                  <Link href={`/runs/${runId}`} prefetch={false} className="link">
                    Open its run
                  </Link>
                )}
              </p>
            ))}
          </Card>
        </Section>
      )}
      {rounds.length > 0 && (
        <Section title="Rounds" description={heldOut && `Held out: ${heldOut}`}>
          <Card>
            <ol className="divide-y">
              {rounds.map((round) => (
                <RoundRow key={round.number} optimization={optimization} round={round} />
              ))}
            </ol>
          </Card>
        </Section>
      )}
      {branch && (
        <Section title="Kept fixes" description="One commit each, on this branch.">
          <CodeBlock text={branch} />
        </Section>
      )}
    </>
  );
}
