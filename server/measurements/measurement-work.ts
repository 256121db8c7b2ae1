import { lowerAccess } from "@/server/core/agents/access";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { WORK_BRIEF, type WorkDefinition } from "@/server/work/definition";
import { ROLE_COLUMNS, sidesOf } from "@/server/core/measurements/measurement-role";
import { checkCanMeasure, withChoices } from "./check-can-measure";
import { endMeasurement, stopOpenRuns } from "./end-measurement";
import { type MeasurementRow } from "./find-measurement";
import { measurementLifeCycle } from "./life-cycle";
import { isLead } from "./open-measurements";
import { readPinnedSubject } from "./pinned-subject";
import { readMeasurement } from "./read-measurement";
import { checkDistinct, variantOf, withRealModel } from "./variants";

export const measurementWork: WorkDefinition<MeasurementRow, MeasurementDetail> = {
  ...measurementLifeCycle,
  table: (tx) => tx.measurement,
  view: (ctx, _lead, id) => readMeasurement(ctx, { id }),

  async list(tx, where) {
    const select = { ...WORK_BRIEF, ...ROLE_COLUMNS };
    return (await tx.measurement.findMany({ where, select })).filter(isLead);
  },

  // The sides of a comparison may differ, and an approver's choice goes to both.
  async access(tx, lead) {
    const sides = await Promise.all(sidesOf(lead).map((id) => readPinnedSubject(tx, id)));
    return sides.map(({ settings }) => settings.run.access).reduce(lowerAccess);
  },

  async prepareApproval(ctx, lead, options) {
    const pinned = await Promise.all(sidesOf(lead).map((id) => readPinnedSubject(ctx.db, id)));
    const sides = await Promise.all(pinned.map((side) => withRealModel(ctx, withChoices(side, options))));
    if (lead.peerIds !== null) checkDistinct(sides);
    for (const side of sides) await checkCanMeasure(ctx, side);
    return {
      // A schedule takes a new title only with the version that has it.
      async writeFirst(tx) {
        const { scheduleId, workflow } = lead;
        if (scheduleId !== null)
          await tx.schedule.updateMany({ where: { id: scheduleId }, data: { workflow } });
      },
      async write(tx) {
        for (const side of sides) {
          const { id, settings, maxCostUsd } = side;
          const data = { settingsJson: JSON.stringify(settings), maxCostUsd, variant: variantOf(side) };
          await tx.measurement.updateMany({ where: { id }, data });
        }
      },
    };
  },

  async stopUnheld(ctx, lead, write) {
    if ((await stopOpenRuns(ctx, sidesOf(lead))).length > 0) return;
    await endMeasurement(ctx, write, lead.id, { status: "stopped" });
  },
};
