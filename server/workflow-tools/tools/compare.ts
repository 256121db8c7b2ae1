import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import { changedCaseRows, comparisonRows } from "@/server/core/measurements/measurement-text";
import type { Comparison, LeaderboardEntry } from "@/server/core/measurements/measurement-view";
import { count, truncate } from "@/server/core/text/text";
import { listBaselines, loadBaseline, saveBaseline } from "@/server/measurements/baselines";
import { compareMeasurements } from "@/server/measurements/compare-measurements";
import { readLeaderboard } from "@/server/measurements/leaderboard";
import { describeStanding } from "@/server/measurements/report-measurement";
import { listWorkflowFiles } from "@/server/definitions/workflows/workflow-files";
import { markAsData, oneLine } from "@/server/runs/run-report";
import { defineTool, idInput } from "@/server/workflow-tools/define-tool";
import { listOf } from "@/server/workflow-tools/describe-plan";
import {
  chooseMeasurement,
  describeMeasurement,
  keyOf,
  ownMeasurement,
  workflowInput,
} from "@/server/workflow-tools/measurement-answer";
import {
  describeCompleted,
  describeOtherEndings,
  REAL_RUN_DAYS,
  type RealRuns,
} from "@/server/core/runs/real-runs";
import { readRealRuns } from "@/server/runs/read-real-runs";

const DIFF_LENGTH = 6000;
const LISTED = 30;
const CASES_WITH_OUTPUTS = 2;
const AFTER_BASELINE = "After a change, measure again and call workflow_compare.";

export const baselineTool = defineTool({
  name: "workflow_baseline",
  title: "Save or read a baseline",
  effect: "changes",
  description:
    "A baseline is the measurement that later ones are compared with. Save one before changing a workflow. save takes a measurement's id, or name for the workflow's latest, and earlier baselines are kept. load and list take name.",
  input: z.object({
    action: z.enum(["save", "load", "list"]).default("load"),
    name: workflowInput.optional(),
    id: idInput.describe("The measurement to save").optional(),
  }),

  async run(ctx, scope, { action, ...given }) {
    if (action === "save") {
      const saved = await saveBaseline(ctx, { id: await chooseMeasurement(ctx, scope, given) });
      return describeMeasurement(saved, `It is now the baseline. ${AFTER_BASELINE}`);
    }
    if (given.name === undefined)
      throw new MusterError(
        "invalid-input",
        `${action} needs name. To keep a measurement, set action to "save".`,
      );
    const key = await keyOf(ctx, scope, given.name);
    if (action === "load") return describeMeasurement(await loadBaseline(ctx, key), AFTER_BASELINE);
    const baselines = (await listBaselines(ctx, key)).slice(0, LISTED);
    const [text = "It has no baseline."] = listOf(
      "Baselines, the current one first",
      baselines.map(describeStanding),
    );
    return { text, data: { baselines } };
  },
});

export const compareTool = defineTool({
  name: "workflow_compare",
  title: "Compare two measurements",
  effect: "reads",
  description:
    "Says whether a change helped: improved, regressed or inconclusive, then the changes in success rate, turns, cost, duration and failures. Give name to compare a workflow's baseline with its latest measurement, or beforeId and afterId. Never call an inconclusive result an improvement: 3 of 5 against 5 of 5 is one.",
  input: z.object({
    name: workflowInput.optional(),
    beforeId: idInput.describe("A measurement").optional(),
    afterId: idInput.describe("A later one").optional(),
  }),

  async run(ctx, scope, { name, beforeId, afterId }) {
    const own = (id: string): Promise<string> => ownMeasurement(ctx, scope, id);
    if (beforeId !== undefined && afterId !== undefined)
      return describeComparison(
        await compareMeasurements(ctx, { beforeId: await own(beforeId), afterId: await own(afterId) }),
      );
    if (name === undefined || (beforeId ?? afterId) !== undefined)
      throw new MusterError("invalid-input", "Give name, or both beforeId and afterId.");
    return describeComparison(await compareMeasurements(ctx, await keyOf(ctx, scope, name)));
  },
});

function describeComparison(comparison: Comparison): { text: string; data: object } {
  const { before, after, verdict, cannotSettle, warnings } = comparison;
  const diff = comparison.diff && truncate(comparison.diff, DIFF_LENGTH);
  const rows = comparisonRows(comparison).map(
    ([figure = "", from = "", to = "", change = ""]) => `${figure}: ${from} before, ${to} after (${change})`,
  );
  const cases = comparison.cases
    .slice(0, LISTED)
    .map((change, at) => (at < CASES_WITH_OUTPUTS ? change : { ...change, examples: null }));
  const settle = JSON.stringify({ settle: { beforeId: before.id, afterId: after.id } });
  const isOpen = verdict === "inconclusive" && before.id !== after.id && after.rivalId !== before.id;
  const next = isOpen ? (cannotSettle ?? `To settle it, call workflow_measure with ${settle}.`) : null;
  const sections = [
    comparison.summary,
    ...listOf(`From ${before.id} to ${after.id}`, rows),
    ...listOf(
      "Cases that changed",
      changedCaseRows(cases).map(
        ([id = "", from = "", to = "", change = ""]) => `${oneLine(id)} got ${change}: from ${from} to ${to}`,
      ),
    ),
    ...listOf("Warnings", warnings),
    ...listOf("Changed files", comparison.changedFiles),
    diff && markAsData("Changes to the workflow", diff, "diff"),
    next,
  ];
  return { text: sections.filter(Boolean).join("\n\n"), data: { ...comparison, cases, diff, next } };
}

export const leaderboardTool = defineTool({
  name: "workflow_leaderboard",
  title: "Rank workflows by reliability",
  effect: "reads",
  description:
    "Gives the latest measurement of each of the project's workflows, for each model and runtime, the most surely reliable first: success rate with its interval, cost per success and the commonest failure. Apart from that, realRuns says how the last 30 days' real runs ended and why their agents failed. It also names the workflow.md files that can be measured.",
  input: z.object({ name: workflowInput.optional() }),

  async run(ctx, scope, { name }) {
    const { projectId } = scope;
    const key = name === undefined ? { projectId } : await keyOf(ctx, scope, name);
    const ranked = await readLeaderboard(ctx, key);
    const realRuns = (await readRealRuns(ctx, { ...key, days: REAL_RUN_DAYS.usual })).slice(0, LISTED);
    const real = listOf(
      "Real runs, which are not trials and are not verified",
      realRuns.map(describeRealRuns),
    );
    const files = name === undefined ? await listWorkflowFiles(ctx, { projectId }) : [];
    const unmeasured = files.filter((file) => !ranked.some(({ workflow }) => workflow === file.name));
    const [board = "Nothing has been measured. workflow_measure proposes it."] = listOf(
      "Best first",
      ranked.map(describeEntry),
    );
    const paths = unmeasured.map(({ path }) => path);
    return {
      text: [board, ...real, ...listOf("workflow.md files not yet measured", paths)].join("\n\n"),
      data: {
        leaderboard: ranked.slice(0, LISTED).map(({ trend, ...entry }) => entry),
        realRuns: realRuns.map(({ trend, ...entry }) => entry),
        unmeasured: paths.slice(0, LISTED),
      },
    };
  },
});

function describeRealRuns(entry: RealRuns): string {
  const causes = entry.causes.map(({ cause, agents }) => `${count(agents, "agent")} failed as ${cause}`);
  const parts = [describeCompleted(entry), describeOtherEndings(entry), ...causes].filter(Boolean);
  return `${JSON.stringify(oneLine(entry.workflow))}: ${parts.join(", ")}`;
}

function describeEntry(entry: LeaderboardEntry): string {
  const { workflow, topFailure, endedAt } = entry;
  const failure = topFailure === null ? "" : `, mostly failing as ${topFailure}`;
  return `${JSON.stringify(oneLine(workflow))} on ${endedAt?.slice(0, 10) ?? ""}, ${describeStanding(entry)}${failure}`;
}
