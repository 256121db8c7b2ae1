import { grantsSchema } from "@/server/core/project-settings";
import { loadModelCatalog } from "@/server/models/catalog";
import { runAgent } from "@/worker/agents/run-agent";
import { type Respond, startModelServer } from "./model-server";
import { testContext } from "./platform";
import { scratchFolder } from "./scratch";

/** A model of each provider, and so of each wire format. */
export const MODELS = {
  local: "local/test-model",
  anthropic: "anthropic/claude-sonnet-4-6",
  openai: "openai/gpt-5.2",
  google: "google/gemini-3.5-flash",
  openrouter: "openrouter/anthropic/claude-sonnet-4.5",
};

/** A scripted model that plays every provider, and `run`, which takes one agent to its outcome without a workflow. */
export async function agentBench(respond?: Respond, files: Record<string, string> = {}, variables = {}) {
  const model = await startModelServer(respond);
  const hosted = ["anthropic", "openai", "google", "openrouter"].map((name) => model.variablesFor(name));
  const ctx = await testContext(Object.assign({}, model.variables, ...hosted, variables));
  const directory = scratchFolder(files);

  /** Returns at once: `seen` fills up as the agent works. */
  function start({ access = "read", limits = {}, observer = {}, platform = ctx, ...overrides } = {}) {
    const seen = { messages: [], usages: [], waits: [], drafts: [] };
    const job = {
      runtime: "builtin",
      model: MODELS.local,
      audience: "program",
      workspace: { directory, access, grants: grantsSchema.parse({}), jobId: "run_test" },
      extraTools: [],
      history: [],
      prompt: "Do the task",
      limits: { idleTimeoutMs: 60_000, deadlineMs: 100_000, maxTurns: 20, ...limits },
      turnsUsed: 0,
      signal: new AbortController().signal,
      ...overrides,
    };
    const recorder = {
      beforeModelCall: async () => null,
      // Through JSON, as the database keeps it.
      onMessage: (message) => seen.messages.push(JSON.parse(JSON.stringify(message))),
      onUsage: (usage) => seen.usages.push(usage),
      onWait: (wait) => seen.waits.push(wait),
      onDraft: (text) => seen.drafts.push(text),
      onActivity() {},
      ...observer,
    };
    const ended = loadModelCatalog(platform).then((models) => runAgent(platform, models, job, recorder));
    return { seen, done: ended.then((outcome) => ({ outcome, ...seen })) };
  }

  return { model, ctx, directory, start, run: (overrides = {}) => start(overrides).done };
}

export function testTool(name: string, execute) {
  return { name, description: "A tool for tests", parameters: { type: "object", properties: {} }, execute };
}
