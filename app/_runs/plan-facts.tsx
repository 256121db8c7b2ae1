"use client";

import { useQuery } from "@tanstack/react-query";
import Link from "next/link";
import type { ReactNode } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { measurementHref } from "@/app/_measurements/links";
import { Rate } from "@/app/_measurements/rate";
import { Code } from "@/app/_ui/code-block";
import { DiffView } from "@/app/_ui/diff-view";
import { Disclosure } from "@/app/_ui/disclosure";
import { Fact, Facts } from "@/app/_ui/facts";
import { LongText } from "@/app/_ui/long-text";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";
import { ScriptEditor } from "@/app/_ui/script-editor";
import { jsonText } from "@/app/_ui/value-view";
import { SetupFact } from "@/app/_work/setup-fact";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import type { RunSummary } from "@/server/core/runs/run-view";
import { describePlannedSteps } from "@/server/core/runs/step-view";
import { count } from "@/server/core/text/text";
import { STEP_LOOKS } from "./step-rows";

export type Plan = ApiOutputs["runs"]["plan"];

const ARGS_FOLD_CHARACTERS = 400;

/** What a plan's agents are given, and what they are allowed to do. */
export function PlanFacts({ run, plan }: { run: RunSummary; plan: Plan }): ReactNode {
  const { access, sandbox, mcpServers, worktree } = plan;
  const grants = describeGrants(plan);
  return (
    <Facts>
      <Fact label="Args">
        {plan.args === undefined ? (
          "None"
        ) : (
          <LongText text={jsonText(plan.args)} format="code" foldAt={ARGS_FOLD_CHARACTERS} />
        )}
      </Fact>
      <PassRate run={run} />
      {plan.steps.map((steps) => (
        <Fact key={steps.kind} label={`${STEP_LOOKS[steps.kind].name}s`}>
          {describePlannedSteps(steps)}
          {steps.examples.map((example) => (
            <p key={example} className="mt-1">
              <Code>{example}</Code>
            </p>
          ))}
        </Fact>
      ))}
      {access === "shell" && (
        <Fact label="Sandbox">
          <span className={sandbox.isActive ? undefined : "text-warning"}>{sandbox.description}</span>
        </Fact>
      )}
      {grants.length > 0 && <Fact label="Grants">{grants.join(" ")}</Fact>}
      {mcpServers.length > 0 && (
        <Fact label="MCP servers">
          {mcpServers.map(({ name, description }) => (
            <p key={name}>
              <Code>{name}</Code> {description}
            </p>
          ))}
        </Fact>
      )}
      <Fact label="Base commit">
        <BaseCommit checkout={plan.checkout} />
      </Fact>
      <SetupFact setup={worktree} />
      <Fact label="Limits">
        {count(plan.concurrency, "agent")} at once, each for up to {formatDuration(plan.deadlineMs)} and{" "}
        {count(plan.maxTurns, "turn")}.
        {plan.dailyCostUsd !== null && ` The project's daily cap is ${formatUsd(plan.dailyCostUsd)}.`}
      </Fact>
    </Facts>
  );
}

/** The latest measurement of each model, since the approver is choosing one. */
function PassRate({ run: { projectId, workflow } }: { run: RunSummary }): ReactNode {
  const { data: entries } = useQuery(
    useTRPC().measurements.leaderboard.queryOptions({ projectId, workflow }),
  );
  return (
    <Fact label="Pass rate">
      {entries?.length === 0 && "Not measured yet."}
      {entries?.map((entry) => (
        <div key={entry.id} className="flex flex-wrap items-baseline gap-x-2">
          <Rate figures={entry} className="flex items-baseline gap-x-2" />
          <Link href={measurementHref(entry.id)} prefetch={false} className="link">
            measured <RelativeTime time={entry.endedAt ?? entry.createdAt} />
            {entry.variant && ` on ${entry.variant}`}
          </Link>
        </div>
      ))}
    </Fact>
  );
}

export function BaseCommit({ checkout }: Pick<Plan, "checkout">): ReactNode {
  if (!checkout) return "None: the project has no git commit.";
  return (
    <>
      <Code>{checkout.commit.slice(0, 8)}</Code>
      {checkout.branch && ` on ${checkout.branch}`}
      {checkout.hasUncommittedChanges && ", with uncommitted changes"}
    </>
  );
}

function describeGrants({ grants }: Plan): string[] {
  return [
    grants.variables.length > 0 && `Commands see ${grants.variables.join(", ")}.`,
    grants.writablePaths.length > 0 && `Commands can also write to ${grants.writablePaths.join(", ")}.`,
    !grants.hideCredentials && "Credential stores such as ~/.ssh are not hidden.",
    grants.hideCredentials &&
      grants.allowedCredentials.length > 0 &&
      `Agents can read ${grants.allowedCredentials.join(", ")}.`,
    !grants.network && "The network is off.",
    grants.privateAddresses && "web_fetch can reach private addresses.",
  ].filter((sentence) => sentence !== false);
}

export function PlanScript({ runId, diff }: { runId: string; diff: string | null }): ReactNode {
  const history =
    diff === null ? "never approved before" : diff === "" ? "the same as last approved" : "changed";
  return (
    <div>
      <Disclosure summary={`Script (${history})`}>
        <PinnedSource runId={runId} />
      </Disclosure>
      {diff && (
        <Disclosure summary="Changes from the last approved version" defaultOpen>
          <DiffView patch={diff} className="max-h-72" />
        </Disclosure>
      )}
    </div>
  );
}

function PinnedSource({ runId }: { runId: string }): ReactNode {
  const script = useQuery(useTRPC().runs.script.queryOptions({ id: runId }));
  return (
    <QueryState query={script}>
      {({ source }) => <ScriptEditor label="Script" value={source} className="max-h-96" />}
    </QueryState>
  );
}
