"use client";

import { useQuery } from "@tanstack/react-query";
import { CircleCheck, CircleX } from "lucide-react";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { statusOf } from "@/app/_client/describe-error";
import { useTRPC } from "@/app/_client/trpc";
import { useShownProject } from "@/app/_client/workspace";
import { MergeControls } from "@/app/_merges/merge-controls";
import { MergeNotice, OutcomeList } from "@/app/_merges/merge-outcome";
import { MergePlanCard } from "@/app/_merges/merge-plan";
import { useLiveMerge } from "@/app/_merges/use-live-merge";
import { BranchDiffView } from "@/app/_runs/branch-changes";
import { Elapsed } from "@/app/_runs/run-figures";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { Code, CodeBlock } from "@/app/_ui/code-block";
import { Disclosure } from "@/app/_ui/disclosure";
import { NotFoundState } from "@/app/_ui/not-found-state";
import { PageBody, PageHeader, Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { RowLink } from "@/app/_ui/table";
import { StatusBadge } from "@/app/_work/status-badge";
import { leftOut } from "@/server/core/merges/merge-text";
import type { MergeView } from "@/server/core/merges/merge-view";
import { formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";

export default function MergePage(): ReactNode {
  const query = useLiveMerge(useParams<{ id: string }>().id);
  if ([400, 404].includes(statusOf(query.error) ?? 0)) return <NotFoundState />;
  const isPlan = query.data?.status === "awaiting-approval";
  return (
    <PageBody width={isPlan ? "narrow" : "wide"}>
      <QueryState query={query}>
        {(merge) => (
          <>
            <Header merge={merge} />
            <MergeNotice merge={merge} isStale={query.isStale} />
            {isPlan ? <MergePlanCard merge={merge} /> : <Results merge={merge} />}
          </>
        )}
      </QueryState>
    </PageBody>
  );
}

function Header({ merge }: { merge: MergeView }): ReactNode {
  const { workflow, runId, startedAt, decidedBy, caps } = merge;
  const project = useShownProject(merge.projectId);
  const trail = project && [
    { href: `/p/${project.slug}/runs`, label: "Runs" },
    { href: `/runs/${runId}?tab=changes`, label: workflow },
  ];
  if (merge.status === "awaiting-approval") return <PageHeader title="Merge plan" trail={trail} />;
  return (
    <PageHeader
      title={`Merge of ${workflow}`}
      trail={trail}
      status={<StatusBadge status={merge.status} />}
      description={
        <p>
          <RelativeTime time={startedAt ?? merge.createdAt} />
          {startedAt && (
            <>
              {" "}
              · <Elapsed {...merge} /> · started by {decidedBy}
            </>
          )}
          {caps.spentUsd > 0 && ` · ${formatUsd(caps.spentUsd)} spent`}
        </p>
      }
      actions={<MergeControls merge={merge} />}
    />
  );
}

function Results({ merge }: { merge: MergeView }): ReactNode {
  const { branch, base, pushedTo } = merge;
  const merged = merge.changes.filter(({ outcome }) => outcome === "merged");
  const resolved = merged.filter(({ note }) => note !== null);
  const pushed = pushedTo === null ? "" : ` It was pushed to ${pushedTo} at the origin.`;
  return (
    <>
      {branch !== null && (
        <Section
          title="Branch"
          description={`One commit for each change, on top of ${base.slice(0, 10)}.${pushed}`}
        >
          <CodeBlock text={branch} />
        </Section>
      )}
      {leftOut(merge).length > 0 && (
        <Section title="Left out">
          <OutcomeList label="Left out" changes={leftOut(merge)} />
        </Section>
      )}
      {resolved.length > 0 && (
        <Section
          title="Resolved by an agent"
          description="Read these with care: nobody has seen them before."
        >
          <OutcomeList label="Resolved" changes={resolved} />
        </Section>
      )}
      {merge.check !== null && merge.checks.length > 0 && <Checks merge={merge} />}
      {branch !== null && (
        <Section title="Result">
          <div className="space-y-2">
            <Disclosure summary={`${count(merged.length, "change")} merged`}>
              <OutcomeList label="Merged" changes={merged} />
            </Disclosure>
            <ResultDiff id={merge.id} />
          </div>
        </Section>
      )}
    </>
  );
}

function Checks({ merge: { check, checks } }: { merge: MergeView }): ReactNode {
  return (
    <Section title="Checks">
      <Card className="px-4 py-1.5">
        <Disclosure
          defaultOpen={checks.length < 4}
          summary={
            <span className="min-w-0 wrap-anywhere">
              <Code>{check}</Code> ran {count(checks.length, "time")}
            </span>
          }
        >
          <ol className="divide-y">
            {checks.map(({ runId, changes, passed }, index) => {
              const subject = `On ${changes === 0 ? "the base" : count(changes, "change")}`;
              return (
                <li key={index} className="relative flex items-center justify-between gap-3 py-1.5">
                  {runId ? (
                    <RowLink href={`/runs/${runId}?tab=agents`}>{subject}</RowLink>
                  ) : (
                    `${subject}: the set-up failed`
                  )}
                  <Badge tone={passed ? "success" : "danger"} icon={passed ? CircleCheck : CircleX}>
                    {passed ? "Passed" : "Failed"}
                  </Badge>
                </li>
              );
            })}
          </ol>
        </Disclosure>
      </Card>
    </Section>
  );
}

function ResultDiff({ id }: { id: string }): ReactNode {
  const query = useQuery(useTRPC().merges.diff.queryOptions({ id }));
  return <QueryState query={query}>{(diff) => diff && <BranchDiffView diff={diff} />}</QueryState>;
}
