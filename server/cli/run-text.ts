import { ACCESS_DESCRIPTIONS } from "@/server/core/agents/access";
import { describeCachedShare } from "@/server/core/agents/usage";
import { describeCounts } from "@/server/core/findings/finding";
import { describeQuotaWait, formatLocalTime } from "@/server/core/runs/quota-wait";
import { formatDuration, formatTokens, formatUsd } from "@/server/core/text/format";
import { describePinnedRef } from "@/server/core/runs/pinned-ref";
import { describeSetup, FROM_OWN_CHECKOUT, IN_WORKTREE } from "@/server/core/runs/run-place-text";
import { describePossiblyBilled } from "@/server/core/runs/possibly-billed";
import { describeStatus, describeTally, type RunStatus } from "@/server/core/runs/run-status";
import type { RunSummary, RunWithResult } from "@/server/core/runs/run-view";
import { describeExpectedReuse } from "@/server/core/runs/savings";
import { describePlannedSteps } from "@/server/core/runs/step-view";
import { count, truncate } from "@/server/core/text/text";
import type { Plan } from "@/server/runs/read-plan";
import { paint, plain, type Style, table } from "./output";
import { howToAnswer, questionText } from "./question-text";

const STATUS_STYLES: Record<RunStatus, Style> = {
  "awaiting-approval": "cyan",
  declined: "dim",
  running: "cyan",
  paused: "yellow",
  stopping: "yellow",
  stopped: "dim",
  failed: "red",
  partial: "yellow",
  completed: "green",
};

export function statusText({ status, dryRun }: RunSummary): string {
  return `${describeStatus(status)}${dryRun ? " (dry run)" : ""}`;
}

export function runText(run: RunWithResult): string {
  const { usage } = run;
  const cached = usage.cacheReadTokens > 0 ? `, ${formatTokens(usage.cacheReadTokens)} cached` : "";
  const tokens = `${formatTokens(usage.inputTokens)} in, ${formatTokens(usage.outputTokens)} out${cached}`;
  const canMend =
    (run.status === "failed" || run.status === "partial") &&
    run.parentId === null &&
    !run.dryRun &&
    run.agents.answered > 0;
  const rows = [
    ...(run.error?.line ? [["Where", `line ${run.error.line}`]] : []),
    ...(run.ref ? [["Ref", describePinnedRef(run.ref)]] : []),
    ["Agents", describeTally(run.agents)],
    ...(run.findings
      ? [["Findings", `${describeCounts(run.findings)}. List them with: muster findings ${run.id}`]]
      : []),
    [
      "Cost",
      run.dryRun
        ? `none; every answer ${run.from ? "that was not taken " : ""}is a placeholder`
        : `${formatUsd(usage.costUsd)} (tokens: ${tokens})`,
    ],
    ...(run.savedUsd ? [["Saved", `${formatUsd(run.savedUsd)} by taking earlier answers`]] : []),
    ...(run.possiblyBilled ? [["", describePossiblyBilled(run.possiblyBilled)]] : []),
    ...run.phases.flatMap(({ title, agents, tokens }) => {
      const share = describeCachedShare([tokens]);
      return share ? [["Cached", `${title}: ${share} of the input of ${count(agents, "agent")}`]] : [];
    }),
    ...(run.quotaWait
      ? [
          ["Quota", describeQuotaWait(run.quotaWait, formatLocalTime)],
          ["", run.quotaWait.message],
        ]
      : []),
    ...run.questions.flatMap((question) => [
      ["Question", truncate(questionText(question), 1000)],
      ["", howToAnswer(question)],
    ]),
    ...(run.missingWorker ? [["Waiting", run.missingWorker]] : []),
    ...run.failures.map(({ label, message }) => ["Failed", `${label}: ${truncate(message, 300)}`]),
    ...run.repairs.map(({ label, tries }) => ["Repaired", `${label}, on try ${tries}`]),
    ...run.branches.map((branch) => ["Branch", branch]),
    ...(run.branches.length > 0 && run.parentId === null
      ? [["Merge", `Make one branch of its changes: muster merge ${run.id} [--check COMMAND]`]]
      : []),
    ...run.warnings.map((warning) => ["Warning", warning]),
    ...(canMend
      ? [["Rerun", `Mend it, and pay only for calls that differ: muster run <file|name> --from ${run.id}`]]
      : []),
    ["Page", run.url],
  ];
  const heading = `${paint("bold", plain(run.workflow))} ${paint(STATUS_STYLES[run.status], statusText(run))}  ${run.id}`;
  const result = typeof run.result === "string" ? run.result : JSON.stringify(run.result, null, 2);
  return [
    heading,
    ...(run.reason ? [plain(run.reason)] : []),
    table(rows, "  "),
    ...(run.result === null ? [] : ["", plain(result)]),
  ].join("\n");
}

export function planText(run: RunSummary, plan: Plan): string {
  const phases = plan.phases.map(({ title, agents, models }) => [
    title,
    count(agents, "agent"),
    models.map((model) => model ?? "no model").join(", "),
  ]);
  return [
    `${paint("bold", plain(run.workflow), process.stderr)}: ${plain(truncate(plan.description, 400))}`,
    "",
    "Phases, with the agents that a dry run starts:",
    table(phases, "  "),
    "",
    table(planRows(plan), "  "),
    ...(plan.diff ? ["", "Changes since the last approved version:", plain(truncate(plan.diff, 4000))] : []),
    "",
  ].join("\n");
}

function planRows(plan: Plan): string[][] {
  const { checkout, costRange, grants } = plan;
  const granted = [
    ...grants.variables,
    ...grants.writablePaths,
    ...(grants.hideCredentials ? grants.allowedCredentials : ["all credential stores"]),
    ...(grants.privateAddresses ? ["private addresses"] : []),
  ];
  const setup = describeSetup(plan.worktree);
  const history = costRange && `${formatUsd(costRange.lowUsd)} to ${formatUsd(costRange.highUsd)}`;
  const rows = {
    Args: plan.args === undefined ? null : truncate(JSON.stringify(plan.args), 300),
    Reuse: plan.reuse && describeExpectedReuse(plan.reuse),
    Runtime: plan.runtime === "builtin" ? null : plan.runtime,
    Access: `${plan.access}. ${ACCESS_DESCRIPTIONS[plan.access]}${grants.network ? "" : " The network is off."}`,
    Sandbox: plan.access === "shell" ? plan.sandbox.description : null,
    Grants: granted.join(", "),
    Caps: `${count(plan.maxAgents, "agent")}, ${plan.maxCostUsd === null ? "no cost cap" : formatUsd(plan.maxCostUsd)}`,
    Cost: costRange ? `${history ?? ""} over the last ${count(costRange.runs, "run")}` : "no history",
    Quota: plan.waitForQuotaMs
      ? `waits up to ${formatDuration(plan.waitForQuotaMs)} when one is spent`
      : null,
    Commit: plan.ref
      ? describePinnedRef(plan.ref)
      : checkout && `${checkout.commit.slice(0, 10)} ${checkout.branch ?? ""}`,
    Files: plan.ref ? FROM_OWN_CHECKOUT : plan.inWorktree && IN_WORKTREE,
    Worktrees: setup && `each new one ${setup}`,
  };
  return [
    ...Object.entries(rows).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    ...plan.steps.flatMap((steps) => [
      ["Script", describePlannedSteps(steps)],
      ...steps.examples.map((example) => ["", `- ${example}`]),
    ]),
    ...plan.mcpServers.map(({ name, description }) => ["MCP", `${name}: ${description}`]),
    ...[...plan.warnings, ...(plan.blocker ? [plan.blocker] : [])].map((warning) => ["Warning", warning]),
  ];
}
