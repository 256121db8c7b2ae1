import type { AgentJob } from "./agent-job";
import { SUBMIT_ANSWER } from "./answer-judge";
import { ARTIFACTS_FOLDER } from "@/server/core/measurements/artifact-view";

export const AUDIENCES: Record<AgentJob["audience"], string> = {
  program:
    "You are one agent of an automated workflow. Nobody will answer questions, so make reasonable assumptions and finish the task. A program reads your final message: give exactly what the task asks for, with no greeting and no offer of more help. Other agents may be working in the same files.",
  person:
    "You are a coding assistant, talking with a person about their project. Be direct, and write in Markdown.",
};

export function answerInstruction(toolName: string): string {
  return `When you are done, call ${toolName} with your answer. Only that call reaches the program.`;
}

/** What Muster adds to an outside runtime's own system prompt. The runtime puts `toolPrefix` before our tools' names. */
export function addedInstructions(job: AgentJob, toolPrefix: string): string {
  const { audience, instructions, schema, prompt, workspace } = job;
  // Its own file tools take no variable in a path.
  const namesArtifacts = [instructions, prompt].some((text) => text?.includes(ARTIFACTS_FOLDER));
  const ofProject = job.distrustsFolder && !job.omitsProjectInstructions && job.projectInstructions;
  const parts = [
    AUDIENCES[audience],
    ofProject,
    instructions,
    namesArtifacts && workspace.artifacts && `${ARTIFACTS_FOLDER} is the folder ${workspace.artifacts}.`,
    schema && answerInstruction(toolPrefix + SUBMIT_ANSWER),
  ];
  return parts.filter(Boolean).join("\n\n");
}
