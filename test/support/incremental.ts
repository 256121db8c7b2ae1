import { callTool, type Respond } from "./model-server";
import { setUpRuns } from "./runs";

type Step = [tool: string, input: object];

export const read = (path: string, more = {}): Step => ["read_file", { path, ...more }];
export const list = (input = {}): Step => ["list_files", input];
export const search = (pattern: string): Step => ["search_files", { pattern }];
export const write = (path: string, content: string): Step => ["write_file", { path, content }];
export const shell = (command: string): Step => ["shell", { command }];

/** The source of an `agent()` whose prompt tells `obedient` to make these tool calls. */
export function ask(label: string, steps: Step[], options = {}) {
  return `agent(${JSON.stringify(JSON.stringify(steps))}, ${JSON.stringify({ label, ...options })})`;
}

export function together(...calls: string[]) {
  return `return Promise.all([${calls.join(", ")}]);`;
}

/** Makes the calls in its prompt, one a turn, and answers with all that it saw, so that a stale answer shows. */
export const obedient: Respond = ({ lastUserText, messages, toolResults, system }) => {
  const done = messages.length - 1 - messages.findLastIndex(({ role }) => role === "user");
  const step = JSON.parse(lastUserText)[done / 2];
  if (step) return callTool(step[0], step[1]);
  return JSON.stringify([...(system.match(/Rule \w+/g) ?? []), ...toolResults.map(({ output }) => output)]);
};

export async function setUpIncremental(options: Parameters<typeof setUpRuns>[0] = {}) {
  const runs = await setUpRuns({ respond: obedient, ...options });
  /** An incremental run. `asked` has the reason for each agent that ran, by label. */
  async function again(body: string, runOptions = {}) {
    const { id } = await runs.propose(body, { incremental: true, approve: true, options: runOptions });
    const run = await runs.finish(id);
    const where = { runId: id, originCallId: null };
    const calls = await runs.ctx.db.agentCall.findMany({ where, orderBy: { position: "asc" } });
    return { ...run, asked: Object.fromEntries(calls.map(({ label, whyRan }) => [label, whyRan])) };
  }
  return { ...runs, again };
}
