import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { apiRouter } from "@/server/api/router";
import { workflowMd } from "./measurements";
import { callTool, type ModelRequest, type Respond } from "./model-server";
import { setUpRuns } from "./runs";

export const BROKEN = 'echo "Element is not visible" >&2; exit 1\n';
export const MENDED = "echo posted\n";

/** A project whose workflow "post" runs task.sh. */
export function postProject(task = BROKEN, sections: Record<string, string> = {}) {
  const criteria = { "Success Criteria": '- Output contains "posted"' };
  return { "post/workflow.md": workflowMd("sh task.sh", { ...criteria, ...sections }), "task.sh": task };
}

export const isFixer = (request: ModelRequest) => request.prompt.startsWith("You are the fixer");

/** A fixer that writes each round's files. With no files left it changes nothing. */
export function fixerWriting(...rounds: Record<string, string>[]): Respond {
  return ({ prompt, turn }) => {
    const files = Object.entries(rounds[prompt.match(/^Round \d+.* was /gm)?.length ?? 0] ?? {});
    if (turn > 1 || files.length === 0) return "Root cause: It clicked too early.\nFix: It now waits.";
    return {
      toolCalls: files.flatMap(([path, content]) => callTool("write_file", { path, content }).toolCalls),
    };
  };
}

/** A project, a scripted model and a worker in this process, with shorthands for the life of an optimization. */
export async function setUpOptimizing(options: Parameters<typeof setUpRuns>[0] = {}) {
  const setUp = await setUpRuns({
    files: postProject(),
    respond: fixerWriting({ "task.sh": MENDED }),
    ...options,
  });
  const { optimizations: api, measurements } = apiRouter.createCaller(setUp.ctx);
  const projectId = setUp.project.id;
  const propose = (proposal: object = {}) =>
    api.propose({ projectId, workflow: { name: "post" }, ...proposal });
  const start = async (proposal: object = {}) => (await propose({ approve: true, ...proposal })).id;
  const finish = async (id: string) => {
    const stateOf = async () => (await setUp.ctx.db.job.findUniqueOrThrow({ where: { id } })).state;
    await expect.poll(stateOf, { timeout: 590_000 }).toBe("idle");
    return api.get({ id });
  };
  return {
    ...{ ...setUp, readRun: setUp.read, api, measurements, projectId, propose, start, finish },
    optimize: async (proposal: object = {}) => finish(await start(proposal)),
    text: (file: string) => fs.readFileSync(path.join(setUp.directory, file), "utf8"),
    /** What each round's fixer was told. */
    briefs: () => setUp.model.requests.filter((r) => isFixer(r) && r.turn === 1).map((r) => r.prompt),
  };
}

export const WORDS = ["apple", "birch", "cedar", "dahlia"];

/** A Fixtures table in which each word must come back in capitals. */
export function casesOf(words: string[]) {
  const rows = words.map((word, index) => `| c${index} | ${word} | ${word.toUpperCase()} |`);
  return ["| ID | word | Success Pattern |", "|---|---|---|", ...rows].join("\n");
}
