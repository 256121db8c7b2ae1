import { expect } from "vitest";
import { sendMessage } from "@/server/sessions/send-message";
import { readSessionChanges } from "@/server/sessions/watch-session";
import { setWorkflowTool } from "@/server/sessions/workflow-tool-setting";
import { callTool, type ModelRequest, type Respond } from "./model-server";
import { echo, script, setUpRuns } from "./runs";

export const isChat = (request: ModelRequest) => request.system.includes("talking with a person");
export const isReport = (request: ModelRequest) => request.lastUserText.includes("<muster-report>");

/** A session's agent that proposes `body` when asked for a workflow, with `agents` as the workflow's model. */
export function proposing(body: string, agents: Respond = echo, meta: object = {}): Respond {
  return (request) => {
    if (!isChat(request)) return agents(request);
    if (request.messages.at(-1).role === "tool") return "The plan is ready.";
    if (request.lastUserText.endsWith("</muster-report>")) return "I have read the report.";
    if (!/run a workflow/i.test(request.lastUserText))
      return `re: ${request.lastUserText.split("\n").at(-1)}`;
    return callTool("workflow_propose", { script: script(body, meta) });
  };
}

/** `setUpRuns` with the Workflow tool on, and shorthands for the life of a session. */
export async function setUpSessions(options: Parameters<typeof setUpRuns>[0] = {}) {
  const runs = await setUpRuns(options);
  const { ctx, project, model } = runs;
  await setWorkflowTool(ctx, { isOn: true });

  const view = (id: string) => readSessionChanges(ctx, { id });
  const entries = async (id: string, type: string) => (await view(id)).entries.filter((e) => e.type === type);
  const settle = async (id: string) => {
    await expect.poll(async () => (await view(id)).session.status).toBe("idle");
    return view(id);
  };
  const open = async (text: string, choices: object = {}) =>
    (await sendMessage(ctx, { to: { projectId: project.id, ...choices }, text })).sessionId;

  return {
    ...{ ...runs, view, entries, settle, open },
    send: (sessionId: string, text: string) => sendMessage(ctx, { to: { sessionId }, text }),
    chatRequests: () => model.requests.filter(isChat),
    /** Opens a session that asks for a workflow, and waits for its card. */
    async ask(choices: object = {}) {
      const id = await open("Run a workflow", choices);
      await settle(id);
      return { id, runId: (await entries(id, "card"))[0].subjectId };
    },
    /** What the conversation holds once it is quiet, an entry a line. */
    transcript: async (id: string) => (await settle(id)).entries.map(describeEntry),
  };
}

function describeEntry(entry) {
  if (entry.type === "prompt" || entry.type === "problem") return `${entry.type}: ${entry.text}`;
  if (entry.type !== "agent") return entry.type;
  const { role, text, name, toolCalls } = entry.message;
  if (role === "tool") return `result: ${name}`;
  return toolCalls?.length > 0 ? `call: ${toolCalls[0].name}` : `${role}: ${text}`;
}
