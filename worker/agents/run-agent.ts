import type { AgentOutcome } from "@/server/core/agents/agent-outcome";
import type { ModelCatalog } from "@/server/models/catalog";
import type { Platform } from "@/server/platform/platform";
import { AgentHost } from "./agent-host";
import type { AgentJob, AgentObserver } from "./agent-job";
import { AnswerJudge } from "./answer-judge";
import { knownSecrets } from "@/server/models/known-secrets";
import { loadRuntime, type RuntimeSetup } from "./runtime";

/**
 * Runs one agent to its outcome, and resolves once its commands have ended too. Whatever goes wrong with the
 * agent, its model or its tools is an outcome. It throws only when Muster's own side fails, such as the database.
 */
export async function runAgent(
  platform: Platform,
  models: ModelCatalog,
  job: AgentJob,
  observer: AgentObserver,
): Promise<AgentOutcome> {
  const host = new AgentHost(job, observer, await knownSecrets(platform, models));
  try {
    const judge = new AnswerJudge(host);
    if (job.prompt !== null) host.record({ role: "user", text: job.prompt });
    else if (!(await host.readMessages())) judge.resume();
    if (!host.outcome)
      await converse({ platform, models, host, tools: [...job.extraTools, ...judge.tools()] }, judge);
    if (host.crashed) throw host.crashed.error;
    return host.outcome ?? { status: "aborted" };
  } finally {
    host.abort();
  }
}

async function converse(setup: RuntimeSetup, judge: AnswerJudge): Promise<void> {
  const { host } = setup;
  const open = await loadRuntime(host.job.runtime);
  const agent = await open(setup);
  if (!agent) return;
  try {
    host.startClock();
    while (!host.outcome) {
      const text = await agent.reply();
      if (text === null) return;
      judge.judgeReply(text);
    }
  } finally {
    host.abort();
    await agent.close?.();
  }
}
