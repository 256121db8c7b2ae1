import { useMutation, useQuery } from "@tanstack/react-query";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { TRIAL_LOOKS } from "@/app/_measurements/trial-strip";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { FormError } from "@/app/_ui/form";
import { Input } from "@/app/_ui/input";
import { LongText } from "@/app/_ui/long-text";
import { QueryState } from "@/app/_ui/query-state";
import { type Grade, standingOf } from "@/server/core/measurements/grades";
import { describeReview, formatRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementDetail, TrialView } from "@/server/core/measurements/measurement-view";
import { useOpenTrial } from "./open-trial";
import { TrialArtifacts } from "./trial-artifacts";
import { Callout } from "@/app/_ui/callout";

export function TrialVerdicts({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  const [index, openTrial] = useOpenTrial();
  const trial = measurement.trials.find((candidate) => candidate.index === index);
  if (!trial) return null;
  const { label } = TRIAL_LOOKS[trial.outcome ?? "running"];
  return (
    <Dialog
      open
      onOpenChange={() => void openTrial(null)}
      title={`Trial ${trial.index}${trial.fixture === null ? "" : `, case ${trial.fixture}`}`}
      description={`${label}${trial.score === null ? "" : `, with a score of ${formatRate(trial.score)}`}.`}
      className="top-[6dvh] max-h-[88dvh] max-w-2xl"
    >
      <div className="space-y-4">
        <ol aria-label="Verdicts" className="divide-y rounded-lg border empty:hidden">
          {trial.grades.map((grade, at) => (
            <Verdict
              key={at}
              grade={grade}
              target={{ id: measurement.id, index: trial.index, criterion: at + 1 }}
            />
          ))}
        </ol>
        {trial.cleanupProblem && (
          <Callout tone="warning" title="Its Cleanup Command failed">
            <LongText text={trial.cleanupProblem} format="code" />
          </Callout>
        )}
        <TrialArtifacts id={measurement.id} trial={trial} />
        <Output id={measurement.id} trial={trial} />
      </div>
    </Dialog>
  );
}

interface VerdictProps {
  grade: Grade;
  target: { id: string; index: number; criterion: number };
}

function Verdict({ grade, target }: VerdictProps): ReactNode {
  const holds = standingOf(grade);
  const { tone, icon } = TRIAL_LOOKS[holds === null ? "unverified" : holds ? "passed" : "failed"];
  const canReview = useHasRole("member") && grade.by === "judge";
  return (
    <li className="space-y-1.5 p-3 wrap-anywhere">
      <p className="flex items-start gap-2 font-medium">
        <Badge tone={tone} icon={icon}>
          {holds === null ? "Undecided" : holds ? "Holds" : "Fails"}
        </Badge>
        {grade.statement ?? grade.criterion}
      </p>
      {grade.reason && (
        <p className="whitespace-pre-wrap text-fg-muted">
          {grade.statement !== undefined &&
            grade.holds !== null &&
            `The judge says that it ${grade.holds ? "holds" : "fails"}: `}
          {grade.reason}
        </p>
      )}
      {grade.review && <p>{describeReview(grade)}</p>}
      {canReview && <Review grade={grade} target={target} />}
    </li>
  );
}

function Review({ grade, target }: VerdictProps): ReactNode {
  const [note, setNote] = useState("");
  const review = useMutation(
    useTRPC().measurements.review.mutationOptions({ meta: { showsOwnError: true } }),
  );
  const choices: Record<string, boolean | null> = grade.review
    ? { "Take back": null }
    : grade.holds === null
      ? { "It holds": true, "It fails": false }
      : { Agree: grade.holds, Overrule: !grade.holds };
  return (
    <>
      <div className="flex flex-wrap items-center gap-2">
        {!grade.review && (
          <Input
            aria-label="Your reason"
            placeholder="Your reason"
            maxLength={1000}
            value={note}
            className="min-w-40 flex-1"
            onChange={(event) => setNote(event.target.value)}
          />
        )}
        {Object.entries(choices).map(([label, holds]) => (
          <Button
            key={label}
            size="sm"
            disabled={review.isPending}
            onClick={() => review.mutate({ ...target, holds, note })}
          >
            {label}
          </Button>
        ))}
      </div>
      <FormError error={review.error} />
    </>
  );
}

function Output({ id, trial }: { id: string; trial: TrialView }): ReactNode {
  const query = useQuery(useTRPC().measurements.output.queryOptions({ id, index: trial.index }));
  const runs = Object.entries({ "The trial's run": trial.runId, "The judge's run": trial.judgeRunId });
  return (
    <div className="space-y-1.5">
      <div className="flex flex-wrap items-baseline gap-x-4">
        <h3 className="flex-1 font-medium">Output</h3>
        {runs.map(
          ([label, runId]) =>
            runId && (
              <Link key={label} href={`/runs/${runId}`} prefetch={false} className="link text-xs">
                {label}
              </Link>
            ),
        )}
      </div>
      <QueryState query={query}>
        {({ output }) => <LongText text={output || "It has none on record."} format="code" />}
      </QueryState>
    </div>
  );
}
