import type { AgentRequest } from "@/server/core/runs/script-protocol";
import type { AgentProfile } from "@/server/definitions/workflows/profiles";
import type { ModelCatalog } from "@/server/models/catalog";
import type { Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import type { RunRow } from "@/server/runs/find-run";
import type { RunSettings } from "@/server/runs/run-settings";
import type { ProjectInstructions } from "@/server/definitions/instructions/project-instructions";

/** The run that looks for earlier answers, whether it is at work or only planned. */
export interface ReuseScope {
  platform: Platform;
  run: Pick<RunRow, "id" | "projectId" | "workflow" | "parentId">;
  settings: RunSettings;
  /** The project's files, as its agents would find them. */
  directory: string;
  /** Where profiles are read from, if not there. */
  definitions?: string;
  models: ModelCatalog;
  /** A plan and a dry run have none, since they may start nothing before an approval. */
  worker?: WorkerKnowledge;
}

/** What an agent would be given if it started now, as far as only a run at work can tell. */
export interface WorkerKnowledge {
  /** Aborts when the drive ends. */
  signal: AbortSignal;
  projectInstructions(directory: string): Promise<ProjectInstructions>;
  /** A hash of the profile's MCP tools and of Muster's own words to every agent. */
  offer(profile: AgentProfile | null): Promise<string>;
  /** The project's folder in a worktree as an isolated agent gets it. */
  worktree(): Promise<string>;
}

export interface WantedCall {
  /** Its replay key. */
  key: string;
  request: AgentRequest;
  profile: AgentProfile | null;
  /** The model that would be asked. */
  model: string | null;
  /** For a fork, the agent that first gave its source's answer. */
  sourceId?: string;
}

/** An answered call of another run. */
export type EarlierAnswer = Omit<Rows.AgentCall, "requestJson">;

/** An answer to take, or a sentence for the run's page on why the agent is asked. */
export type Finding = { answer: EarlierAnswer } | { whyRan: string };

/** Gives a finding for each call, in the same order. It only reads, since a plan uses it too. */
export type AnswerFinder = (calls: WantedCall[]) => Promise<Finding[]>;

/** The agent that first gave a call's answer. */
export function originOf(call: Pick<EarlierAnswer, "id" | "originCallId">): string {
  return call.originCallId ?? call.id;
}

/** What an answer cost when it was first given. Null when that is unknown. */
export function formerCostOf(answer: EarlierAnswer): number | null {
  if (answer.originCallId !== null) return answer.savedUsd;
  return answer.hasUnpricedUsage ? null : answer.pricedCostUsd;
}
