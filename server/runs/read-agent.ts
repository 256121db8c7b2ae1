import type { Message } from "@/server/core/agents/conversation";
import { MusterError } from "@/server/core/errors";
import type { JsonSchema } from "@/server/core/json";
import { canRerun } from "@/server/core/runs/can-rerun";
import type { CallSummary } from "@/server/core/runs/run-view";
import { agentRequestSchema } from "@/server/core/runs/script-schemas";
import { truncate } from "@/server/core/text/text";
import type { Rows } from "@/server/platform/database";
import type { BranchDiff } from "@/server/platform/git";
import type { Context } from "@/server/platform/platform";
import { findBranch } from "@/server/projects/clone";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import { fromStored } from "@/server/core/stored";
import { type Excerpt, EXCERPT_CHARACTERS, excerptOfJson, excerptOfText } from "./excerpt";
import { findRun } from "./find-run";
import { maskedDiff } from "./branches/read-changes";
import { readKeptDiff } from "./kept-diff";
import { type AgentControls, readControls } from "./one-agent/read-controls";
import { readConversation } from "./read-conversation";
import { settingsOf } from "./run-settings";
import { toCallSummary } from "./watch-run";

export interface AgentDetail extends AgentControls {
  call: CallSummary;
  runId: string;
  projectId: string;
  dryRun: boolean;
  /** Its run is one that can be rerun, with this agent asked again. */
  canAskAgain: boolean;
  /** For a taken answer: the agent that first gave it has not been erased. */
  hasOrigin: boolean;
  prompt: Excerpt;
  schema: JsonSchema | null;
  answer: Excerpt | null;
  /** From `fromMessage` on. */
  messages: Message[];
}

/** One agent with its conversation. It stays readable after its run is deleted. */
export async function readAgent(
  ctx: Context,
  input: { callId: string; fromMessage: number },
): Promise<AgentDetail> {
  const call = await findCall(ctx, input.callId);
  const [run, messages] = await Promise.all([
    findRun(ctx.db, call.runId, { evenDeleted: true }),
    readConversation(ctx.db, call.id, input.fromMessage),
  ]);
  const request = fromStored(agentRequestSchema, call.requestJson);
  return {
    ...(await readControls(ctx, run, call)),
    call: toCallSummary(call),
    runId: run.id,
    dryRun: run.dryRun,
    projectId: run.projectId,
    canAskAgain: call.status === "answered" && canRerun(run),
    hasOrigin:
      call.originCallId !== null && (await ctx.db.agentCall.count({ where: { id: call.originCallId } })) > 0,
    prompt: excerptOfText(request.prompt),
    schema: request.schema ?? null,
    answer: call.answerJson === null ? null : excerptOfJson(call.answerJson),
    messages: messages.map(shownMessage),
  };
}

/** What an isolated agent's branch changes against the run's base commit. */
export async function readAgentDiff(ctx: Context, input: { callId: string }): Promise<BranchDiff> {
  const { runId, branch } = await findCall(ctx, input.callId);
  const run = await findRun(ctx.db, runId, { evenDeleted: true });
  const { checkout, directory } = settingsOf(run);
  if (branch === null || checkout === null) throw new MusterError("not-found", "This agent kept no branch.");
  const kept = await readKeptDiff(ctx.db, { runId, branch });
  if (kept) return kept;
  const project = await findProject(ctx.db, run.projectId);
  const repository = directory ?? (await projectDirectory(ctx, project));
  const ref = project.gitUrl === null ? branch : await findBranch(ctx, repository, branch);
  return maskedDiff(ctx, repository, { base: checkout.commit, commit: ref });
}

async function findCall({ db }: Context, id: string): Promise<Rows.AgentCall> {
  const call = await db.agentCall.findUnique({ where: { id } });
  if (call) return call;
  throw new MusterError("not-found", `There is no agent "${id}". The run's page lists them.`);
}

/** Without what only the provider needs, and with each text cut to what a page can show. */
function shownMessage(message: Message): Message {
  const cut = (text: string): string => truncate(text, EXCERPT_CHARACTERS);
  switch (message.role) {
    case "assistant": {
      const { native, ...shown } = message;
      const toolCalls = message.toolCalls.map((call) => ({
        ...call,
        input: excerptOfJson(JSON.stringify(call.input)).value,
      }));
      return { ...shown, text: cut(message.text), toolCalls };
    }
    case "tool":
      return { ...message, output: cut(message.output) };
    case "rejected":
      return { ...message, answer: cut(message.answer) };
    default:
      return { ...message, text: cut(message.text) };
  }
}
