import { findMeasurement } from "@/server/measurements/find-measurement";
import { measurementLifeCycle } from "@/server/measurements/life-cycle";
import { provenOf } from "@/server/runs/adopted-models";
import type { LifeCycle } from "@/server/work/definition";
import { transitionWork } from "@/server/work/transition";
import { findOptimization, type OptimizationRow, optionsOf } from "./find-optimization";
import { optimizationReport } from "./optimization-report";
import { describeOptimization } from "./read-optimization";

export const optimizationLifeCycle: LifeCycle<OptimizationRow> = {
  kind: "optimization",
  next: {
    "awaiting-approval": ["running", "declined"],
    running: ["stopping", "stopped", "failed", "completed"],
    stopping: ["stopped"],
  },
  find: findOptimization,
  job: ({ id, host }) => ({ id, kind: "optimization", host }),
  title: ({ workflow }) => `an optimization of ${workflow}`,

  async update(tx, from, common, { columns, ...change }) {
    const [row] = (await tx.optimization.updateManyAndReturn({
      where: { id: from.id, status: from.status },
      data: { activity: null, ...columns, ...common },
    })) as OptimizationRow[];
    if (!row) return null;
    // Its baseline was proposed with it, and is decided with it.
    if (from.status === "awaiting-approval")
      await transitionWork(tx, measurementLifeCycle, await findMeasurement(tx, row.baselineId), change);
    return row;
  },

  event(row) {
    const { outcome, branch } = row;
    const unproven = optionsOf(row).quick;
    return {
      summary: outcome && `Outcome: ${outcome}${unproven ? ", unproven" : ""}.`,
      data: {
        outcome,
        branch,
        unproven,
        ...(row.searchesModels && { phaseModels: provenOf(row)?.phaseModels ?? null }),
      },
    };
  },

  // What a person stopped or declined wakes no agent.
  report: async (tx, row) => ({
    attempt: 1,
    text: optimizationReport(await describeOptimization(tx, row, "")),
    wakes: row.status !== "declined" && row.outcome !== "stopped",
  }),
};
