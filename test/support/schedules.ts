import { apiRouter } from "@/server/api/router";
import { fireDueSchedules } from "@/server/schedules/fire-schedules";
import { setUpMeasuring, workflowMd } from "./measurements";

export const POST = "post/workflow.md";
const HOUR_MS = 3_600_000;

/** Never due by itself during a test, except in the first seconds of a leap day. */
export const RARELY = "0 0 29 2 *";

export async function setUpSchedules(options: Parameters<typeof setUpMeasuring>[0] = {}) {
  const setUp = await setUpMeasuring({ files: { [POST]: workflowMd("echo posted") }, ...options });
  const { ctx, projectId } = setUp;
  const schedules = apiRouter.createCaller(ctx).schedules;
  const add = (proposal: object = {}) =>
    schedules.add({ projectId, workflow: { name: POST }, cron: RARELY, runs: 1, ...proposal });

  let dueAtMs = Math.floor(Date.now() / HOUR_MS - 1) * HOUR_MS;
  /** Each call gives a later time in the past. */
  const makeDue = (id: string, nextAt = new Date((dueAtMs += 60_000))) =>
    ctx.db.schedule.update({ where: { id }, data: { nextAt } });
  const fire = async (id: string) => {
    const { nextAt } = await makeDue(id);
    await fireDueSchedules(ctx);
    return (await schedules.occurrences({ id })).find(({ dueAt }) => dueAt === nextAt.toISOString());
  };
  return { ...setUp, schedules, add, makeDue, fire };
}
