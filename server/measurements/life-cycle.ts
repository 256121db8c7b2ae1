import { describeRate } from "@/server/core/measurements/measurement-text";
import { figuresSchema } from "@/server/core/measurements/measurement-view";
import type { LifeCycle } from "@/server/work/definition";
import { isPart, sidesOf } from "@/server/core/measurements/measurement-role";
import { fromStored } from "@/server/core/stored";
import { findLead, MEASUREMENT_BODY, type MeasurementRow, measurementSettings } from "./find-measurement";
import { writeMeasurementReport } from "./report-measurement";

export const measurementLifeCycle: LifeCycle<MeasurementRow> = {
  kind: "measurement",
  // Verifying again reopens a measurement, which then returns to the status that it had, even after a Stop.
  next: {
    "awaiting-approval": ["running", "declined"],
    running: ["stopping", "stopped", "failed", "completed"],
    stopping: ["stopped", "failed", "completed"],
    stopped: ["running"],
    failed: ["running"],
    completed: ["running"],
  },
  find: findLead,
  job: (row) => ({ id: row.id, kind: "measurement", host: measurementSettings(row).run?.host ?? null }),
  sharers: sidesOf,
  title: (row) => `a measurement of ${measurementSettings(row).library ? "all workflows" : row.workflow}`,

  async update(tx, from, common, { columns }) {
    const endedAt = from.endedAt ?? columns?.endedAt ?? common.endedAt;
    const shared = { ...common, endedAt, stoppedFor: columns?.stoppedFor ?? null };
    const [row] = (await tx.measurement.updateManyAndReturn({
      where: { id: from.id, status: from.status, attempt: from.attempt },
      data: { ...columns, ...shared },
      omit: MEASUREMENT_BODY,
    })) as MeasurementRow[];
    if (!row) return null;
    const others = sidesOf(row).filter((id) => id !== row.id);
    if (others.length > 0) await tx.measurement.updateMany({ where: { id: { in: others } }, data: shared });
    return row;
  },

  event(row) {
    if (isPart(row)) return null;
    const { scheduleId, figuresJson } = row;
    const figures = fromStored(figuresSchema, figuresJson);
    const { runs, passed, failed, unverified, successRate, categories } = figures;
    return {
      summary: runs === 0 ? null : `Success rate: ${describeRate(figures)}.`,
      data: { runs, passed, failed, unverified, successRate, categories, scheduleId },
    };
  },

  // What a person stopped or declined wakes no agent.
  report: async (tx, row) => ({
    attempt: row.attempt,
    text: await writeMeasurementReport(tx, row),
    wakes: row.status !== "declined" && row.stoppedFor !== "person",
  }),
};
