import type { Failure, TypedCause } from "@/server/core/categories/categorize";
import { formatUsd } from "@/server/core/text/format";
import { readEvents, type Reported } from "@/server/core/measurements/measurement-events";
import { describeTally } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";
import { roundUsd, toUsage } from "@/server/core/agents/usage";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { readTaskOutput, type TaskOutput } from "@/server/measurements/task-output";
import type { Rows, Tx } from "@/server/platform/database";
import type { RunRow } from "@/server/runs/find-run";
import { toRunSummary } from "@/server/runs/read-run";
import { describeProblem } from "@/server/core/text/describe-problem";
import { settingsOf } from "@/server/runs/run-settings";
import { fromStored, storedText } from "@/server/core/stored";

const QUOTED_FAILURES = 5;

export type TrialFigures = Pick<
  Rows.Trial,
  "durationMs" | "turns" | "efficiency" | "inputTokens" | "outputTokens" | "costUsd"
>;

export interface RunFailure extends Failure {
  /** One line for a person. */
  reason: string;
}

/** Why a run that has ended or paused did not complete, or null if it did. */
export async function readRunFailure(db: Tx, run: RunRow): Promise<RunFailure | null> {
  if (run.status === "completed") return null;
  const { error } = toRunSummary(run, "");
  const reason = error ? describeProblem(error) : (run.reason ?? run.status);
  if (run.status === "paused") {
    // A trial cannot be resumed, which is what a cap's message goes on to suggest.
    const cause = reason.replace(/ Resume .*/, "");
    return { reason: cause, message: cause, cause: run.pausedFor as TypedCause };
  }
  if (run.status === "stopped") return { reason, message: reason, cause: "cancelled" };
  const calls = await db.agentCall.findMany({
    where: { runId: run.id, status: "failed" },
    select: { cause: true, error: true },
    orderBy: { position: "asc" },
    take: QUOTED_FAILURES,
  });
  const [first] = calls;
  if (!first) return { reason, message: error?.message ?? reason, cause: "script" };
  const cause = first.cause as TypedCause;
  const output = await readTaskOutput(db, run.id);
  const [headline = ""] = (first.error ?? "").split("\n");
  if (settingsOf(run).task)
    return {
      reason: headline,
      message: output ? `${headline}\n${output.output}` : (first.error ?? ""),
      cause,
    };
  const tally = describeTally({
    total: run.agentsTotal,
    answered: run.agentsAnswered,
    failed: run.agentsFailed,
    reused: 0,
  });
  // A script that throws after an agent has failed usually trips over that agent's null.
  const message = [...new Set(calls.map((call) => call.error))].join("\n");
  return { reason: run.status === "partial" ? `Partial: ${tally}` : `${reason} (${tally})`, message, cause };
}

export async function readReported(db: Tx, runId: string): Promise<Reported> {
  const output = await readTaskOutput(db, runId);
  if (output) return output.reported;
  const lines = await db.logLine.findMany({
    where: { runId, textJson: { contains: "type" } },
    select: { textJson: true },
    orderBy: { position: "asc" },
  });
  return readEvents(lines.map((line) => fromStored(storedText, line.textJson)));
}

export async function readFigures(db: Tx, run: RunRow, trial: Rows.Trial): Promise<TrialFigures> {
  const output = await readTaskOutput(db, run.id);
  if (output) return commandFigures(output);
  const reported = await readReported(db, run.id);
  const { _sum, _min, _max } = await db.agentCall.aggregate({
    where: { runId: run.id },
    _sum: { efficientTurns: true, pricedCostUsd: true },
    _min: { startedAt: true },
    _max: { endedAt: true },
  });
  const { task } = settingsOf(run);
  const [start, end] = task ? [_min.startedAt, _max.endedAt] : [run.startedAt, run.endedAt];
  const usage = toUsage(run);
  // A run whose model never answered, or a command that was cut short, has no figures. It was not free.
  const known = (own: number | null, added: number | null): number | null =>
    run.turns === 0 ? added : own === null ? null : roundUsd(own + (added ?? 0));
  return {
    durationMs: start && end && !trial.isInterrupted ? end.getTime() - start.getTime() : null,
    turns: known(run.turns, reported.turns),
    efficiency: run.turns === 0 ? null : Math.min(1, (_sum.efficientTurns ?? 0) / run.turns),
    inputTokens: known(
      usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens,
      reported.inputTokens,
    ),
    outputTokens: known(usage.outputTokens, reported.outputTokens),
    costUsd: known(run.hasUnpricedUsage ? null : (_sum.pricedCostUsd ?? 0), reported.costUsd),
  };
}

function commandFigures({ durationMs, reported: { failure, ...usage } }: TaskOutput): TrialFigures {
  return { ...usage, durationMs, efficiency: null };
}

/** A command's turns and cost are known only once it has ended, so its limits are checked then. */
export function checkReportedLimits(
  { markdown, settings }: MeasurementDraft,
  figures: TrialFigures,
): RunFailure | null {
  if (markdown?.subject.kind !== "shell") return null;
  const { maxTurns, maxCostUsd } = markdown.constraints;
  const { turns, costUsd } = figures;
  const failure = (cause: TypedCause, reason: string): RunFailure => ({ cause, reason, message: reason });
  if (maxTurns !== null && turns !== null && turns > settings.run.maxTurns)
    return failure(
      "turn-limit",
      `It took ${count(turns, "turn")}, over its limit of ${settings.run.maxTurns}.`,
    );
  if (maxCostUsd !== null && costUsd !== null && costUsd > maxCostUsd)
    return failure("cost-cap", `It cost ${formatUsd(costUsd)}, over its limit of ${formatUsd(maxCostUsd)}.`);
  return null;
}
