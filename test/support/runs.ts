import { expect, onTestFinished } from "vitest";
import { projectForFolder } from "@/server/projects/add-project";
import { proposeRun } from "@/server/runs/propose-run";
import { readRunWithResult } from "@/server/runs/read-run";
import { resumeRun } from "@/server/runs/resume-run";
import { readRunChanges } from "@/server/runs/watch-run";
import { startWorker } from "@/worker/start-worker";
import { type Respond, startModelServer } from "./model-server";
import { testContext } from "./platform";
import { scratchRepository } from "./scratch";

export function script(body: string, meta: object = {}) {
  return `export const meta = ${JSON.stringify({ name: "demo", description: "A test workflow", ...meta })};\n${body}`;
}

/** A script body that asks "task 0", "task 1", … at once and returns the answers. */
export function fanOut(agents: number, options = "{}") {
  return `return parallel(Array.from({ length: ${agents} }, (_, i) => () => agent("task " + i, ${options})));`;
}

export const echo: Respond = ({ prompt }) => `re: ${prompt}`;

interface SetUp {
  respond?: Respond;
  files?: Record<string, string>;
  variables?: Record<string, string>;
  /** False leaves the work to workers that the test starts. */
  worker?: boolean;
}

/** A project, a scripted model and a worker in this process, with shorthands for the life of a run. */
export async function setUpRuns({ respond = echo, files, variables, worker = true }: SetUp = {}) {
  const model = await startModelServer(respond);
  const directory = scratchRepository(files);
  const ctx = await testContext({ ...model.variables, ...variables });
  const project = await projectForFolder(ctx, directory, true);
  if (worker) onTestFinished((await startWorker(ctx)).drain);

  const read = (id: string) => readRunWithResult(ctx, { id });
  const statusOf = async (id: string) => (await ctx.db.run.findUniqueOrThrow({ where: { id } })).status;
  const propose = (body: string, proposal: object = {}) =>
    proposeRun(ctx, { projectId: project.id, workflow: { script: script(body) }, ...proposal });
  const start = async (body: string, options: object = {}) =>
    (await propose(body, { options, approve: true })).id;
  const finish = async (id: string) => {
    await expect.poll(() => statusOf(id), { timeout: 110_000 }).not.toMatch(/running|stopping/);
    return read(id);
  };

  return {
    ...{ ctx, model, project, directory, variables: ctx.env.variables, read, propose, start, finish },
    run: async (body: string, options: object = {}) => finish(await start(body, options)),
    resume: async (id: string, options: object = {}) => finish((await resumeRun(ctx, { id, options })).id),
    calls: async (id: string) => (await readRunChanges(ctx, { id })).calls,
    log: async (id: string) => (await readRunChanges(ctx, { id })).log.map((line) => line.text),
    /** How often the model was asked to begin this prompt. */
    timesAsked: (prompt: string) => model.requests.filter((r) => r.prompt === prompt && r.turn === 1).length,
  };
}
