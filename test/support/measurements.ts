import { expect } from "vitest";
import { apiRouter } from "@/server/api/router";
import { setUpRuns } from "./runs";

/** A workflow.md from its sections, by their titles. */
export function workflowMd(run: string, sections: Record<string, string> = {}, name = "post") {
  const all = { "Run Command": run, "Success Criteria": "- Exit code 0", ...sections };
  const body = Object.entries(all).map(([title, text]) => `## ${title}\n\n${text}\n`);
  return [`# Workflow: ${name}\n`, ...body].join("\n");
}

/** A project, a scripted model and a worker in this process, with shorthands for the life of a measurement. */
export async function setUpMeasuring(options: Parameters<typeof setUpRuns>[0] = {}) {
  const setUp = await setUpRuns(options);
  const api = apiRouter.createCaller(setUp.ctx).measurements;
  const projectId = setUp.project.id;
  const propose = (workflow: string | object, proposal: object = {}) =>
    api.propose({
      projectId,
      workflow: typeof workflow === "string" ? { markdown: workflow } : workflow,
      ...proposal,
    });
  const start = async (workflow: string | object, proposal: object = {}) =>
    (await propose(workflow, { approve: true, ...proposal })).id;
  const finish = async (id: string) => {
    await expect
      .poll(async () => (await api.get({ id })).status, { timeout: 110_000 })
      .not.toMatch(/running|stopping/);
    return api.get({ id });
  };
  const measure = async (workflow: string | object, proposal: object = {}) =>
    finish(await start(workflow, proposal));
  return { ...setUp, readRun: setUp.read, api, projectId, propose, start, finish, measure };
}
