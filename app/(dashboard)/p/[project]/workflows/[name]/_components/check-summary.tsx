import { CircleAlert, CircleCheck, LoaderCircle, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { Skeleton } from "@/app/_ui/skeleton";
import { describeProblem } from "@/server/core/text/describe-problem";
import { count } from "@/server/core/text/text";
import type { ScriptCheck } from "./use-check";

type Check = NonNullable<NonNullable<ScriptCheck["result"]>["check"]>;

export function CheckSummary({ result, isCurrent, failure }: ScriptCheck): ReactNode {
  const problem = failure ?? result?.error?.message;
  return (
    <Card role="region" aria-label="Check" className="space-y-3 p-4 wrap-anywhere">
      <div className="flex items-center justify-between gap-2">
        <h2 className="font-medium">Check</h2>
        <span role="status">{failure ? null : <Verdict result={isCurrent ? result : undefined} />}</span>
      </div>
      {problem && <p className="text-danger">{problem}</p>}
      {result?.check && <Findings {...result.check} />}
      {!result && !failure && <Skeleton className="h-16" />}
    </Card>
  );
}

function Verdict({ result }: Pick<ScriptCheck, "result">): ReactNode {
  if (!result)
    return (
      <Badge icon={LoaderCircle} spin>
        Checking
      </Badge>
    );
  if (!result.check)
    return (
      <Badge tone="danger" icon={CircleAlert}>
        Does not load
      </Badge>
    );
  if (result.check.dryRun.error)
    return (
      <Badge tone="warning" icon={TriangleAlert}>
        Dry run fails
      </Badge>
    );
  return (
    <Badge tone="success" icon={CircleCheck}>
      Valid
    </Badge>
  );
}

function Findings({ warnings, dryRun }: Check): ReactNode {
  return (
    <>
      {[...(dryRun.error ? [dryRun.error] : []), ...warnings].map((problem, index) => (
        <p key={index} className="flex gap-2">
          <TriangleAlert className="mt-0.5 size-4 shrink-0 text-warning" />
          {describeProblem(problem)}
        </p>
      ))}
      <ul aria-label="Phases" className="max-h-64 space-y-1 overflow-y-auto empty:hidden">
        {dryRun.phases.map(({ title, agents }) => (
          <li key={title} className="flex justify-between gap-3">
            {title}
            <span className="shrink-0 text-fg-muted tabular-nums">{count(agents, "agent")}</span>
          </li>
        ))}
      </ul>
      <p className="text-xs text-fg-subtle">
        On placeholder answers it starts {!dryRun.isComplete && "at least "}
        {count(dryRun.agents, "agent")}. Real answers can make that more or fewer.
      </p>
    </>
  );
}
