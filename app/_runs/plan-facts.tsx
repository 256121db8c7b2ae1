"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { Code } from "@/app/_ui/code-block";
import { DiffView } from "@/app/_ui/diff-view";
import { Disclosure } from "@/app/_ui/disclosure";
import { Fact, Facts } from "@/app/_ui/facts";
import { LongText } from "@/app/_ui/long-text";
import { QueryState } from "@/app/_ui/query-state";
import { ScriptEditor } from "@/app/_ui/script-editor";
import { jsonText } from "@/app/_ui/value-view";
import { ACCESS_DESCRIPTIONS } from "@/server/core/access";
import { formatDuration, formatUsd } from "@/server/core/format";
import { count } from "@/server/core/text";

export type Plan = ApiOutputs["runs"]["plan"];

const ARGS_FOLD_CHARACTERS = 400;

/** What a plan's agents are given, and what they are allowed to do. */
export function PlanFacts({ plan }: { plan: Plan }): ReactNode {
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
      <Fact label="Access">
        <Code>{access}</Code> {ACCESS_DESCRIPTIONS[access]}
      </Fact>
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
      {worktree.command && plan.phases.some((phase) => phase.isIsolated) && (
        <Fact label="Worktree setup">
          <Code>{worktree.command}</Code>
        </Fact>
      )}
      <Fact label="Limits">
        {count(plan.concurrency, "agent")} at once, each for up to {formatDuration(plan.deadlineMs)} and{" "}
        {count(plan.maxTurns, "turn")}.
        {plan.dailyCostUsd !== null && ` The project's daily cap is ${formatUsd(plan.dailyCostUsd)}.`}
      </Fact>
    </Facts>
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
