import type { ReactNode } from "react";
import { RunPlanCard } from "@/app/_runs/run-plan";
import { PageBody, PageHeader } from "@/app/_ui/page-frame";
import type { RunSummary } from "@/server/core/runs/run-view";
import { useRunTrail } from "./use-run-trail";

export function PlanView({ run }: { run: RunSummary }): ReactNode {
  return (
    <PageBody className="max-w-3xl gap-4">
      <PageHeader title="Review the plan" trail={useRunTrail(run)} />
      <RunPlanCard run={run} />
    </PageBody>
  );
}
