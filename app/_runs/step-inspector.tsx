"use client";

import { useQuery } from "@tanstack/react-query";
import { History, RotateCw } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Callout } from "@/app/_ui/callout";
import { CodeBlock } from "@/app/_ui/code-block";
import { Fact, Facts } from "@/app/_ui/facts";
import { LongText } from "@/app/_ui/long-text";
import { QueryState } from "@/app/_ui/query-state";
import { jsonText } from "@/app/_ui/value-view";
import { RESTART_NOTE, showAnswer, type StepDetail } from "@/server/core/runs/step-view";
import { describeStep, OPEN_STEP_STATUSES, type ShellResult } from "@/server/core/runs/steps";
import { count } from "@/server/core/text/text";
import { CallStatusBadge } from "./call-status";
import { InspectorPart } from "./inspector-part";
import { Elapsed } from "./run-figures";
import { STEP_LOOKS, stepRow } from "./step-rows";

const REFRESH_MS = 1000;
const OUTPUT_FOLD_CHARACTERS = 6000;

/** All about one command, listing or question. */
export function StepInspector({ stepId }: { stepId: string }): ReactNode {
  const query = useQuery(
    useTRPC().runs.step.queryOptions(
      { stepId },
      {
        refetchInterval: ({ state }) =>
          state.data && OPEN_STEP_STATUSES.includes(state.data.status) ? REFRESH_MS : false,
      },
    ),
  );
  return <QueryState query={query}>{(step) => <StepDetails step={step} />}</QueryState>;
}

function StepDetails({ step }: { step: StepDetail }): ReactNode {
  const { request, status, outcome } = step;
  const { name } = STEP_LOOKS[step.kind];
  return (
    <div className="space-y-4">
      <header className="space-y-1.5">
        <h2 className="pr-8 text-base font-semibold wrap-anywhere">{step.label}</h2>
        <div className="flex flex-wrap items-center gap-1.5">
          <CallStatusBadge call={stepRow(step)} />
          <span className="flex-1 one-line text-fg-subtle">
            {name} in {step.phase}
          </span>
        </div>
      </header>
      {status === "failed" && <Callout tone="danger">{outcome}</Callout>}
      <Rerun step={step} />
      <Facts className="empty:hidden">
        {status === "done" && <Fact label="Outcome">{outcome}</Fact>}
        {step.startedAt !== null && status !== "queued" && (
          <Fact label="Time">
            <Elapsed {...step} />
          </Fact>
        )}
        {request.kind === "shell" && request.worktree && <Fact label="Worktree">{request.worktree}</Fact>}
        {request.kind === "ask" && request.choices && (
          <Fact label="Choices">{request.choices.map(showAnswer).join(", ")}</Fact>
        )}
        {request.kind === "ask" && request.default !== undefined && (
          <Fact label="Default">{showAnswer(request.default)}</Fact>
        )}
      </Facts>
      <InspectorPart title={request.kind === "glob" ? "Patterns" : name}>
        {request.kind === "ask" ? (
          <LongText text={request.question} />
        ) : (
          <CodeBlock text={describeStep(request)} />
        )}
      </InspectorPart>
      {textsOf(step).map(([title, text]) => (
        <InspectorPart key={title} title={title}>
          <LongText text={text} format="code" foldAt={OUTPUT_FOLD_CHARACTERS} />
        </InspectorPart>
      ))}
    </div>
  );
}

/** Says when its command ran, or may run, more or less than once. */
function Rerun({
  step: { kind, status, startedAt, restarts, originRunId },
}: {
  step: StepDetail;
}): ReactNode {
  if (originRunId !== null) {
    return (
      <Callout tone="neutral" icon={History}>
        This was taken from{" "}
        <Link href={`/runs/${originRunId}`} prefetch={false} className="link">
          an earlier run
        </Link>
        .
      </Callout>
    );
  }
  const isCutOff = kind === "shell" && startedAt !== null && (status === "queued" || status === "cancelled");
  if (!isCutOff && restarts === 0) return null;
  return (
    <Callout tone="warning" icon={RotateCw}>
      {isCutOff
        ? "It was cut off before it ended. If the run goes on, it runs again from the start."
        : `${RESTART_NOTE} It was started ${count(restarts + 1, "time")}.`}
    </Callout>
  );
}

function textsOf({ kind, status, value, outputTail }: StepDetail): [string, string][] {
  if (status !== "done") return outputTail === null ? [] : [["Latest output", outputTail]];
  if (kind === "ask") return [["Answer", jsonText(value)]];
  if (kind === "glob") return [["Files", (value as string[]).join("\n") || "No file matches."]];
  const { stdout, stderr } = value as ShellResult;
  const streams: [string, string][] = [
    ["Standard output", stdout],
    ["Standard error", stderr],
  ];
  return streams.filter(([, text]) => text !== "");
}
