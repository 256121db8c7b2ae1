import os from "node:os";
import { contentHash } from "@/server/core/runs/replay-key";
import {
  type ProjectInstructions,
  readProjectInstructions,
} from "@/server/definitions/instructions/project-instructions";
import type { AgentProfile } from "@/server/definitions/workflows/profiles";
import { findProject } from "@/server/projects/project";
import { projectDirectory } from "@/server/projects/project-directory";
import type { WorkerKnowledge } from "@/server/runs/reuse/answer-finder";
import type { AgentTool, Workspace } from "@/worker/agents/agent-job";
import { HABITS } from "@/worker/agents/builtin/system-prompt";
import { AUDIENCES } from "@/worker/agents/instructions";
import type { Worktree } from "@/worker/agents/worktree";
import type { DriveState } from "./drive-state";
import { openSpareWorktree } from "./isolation";
import type { RunMcpServers } from "./run-mcp-servers";

/** Agents that start together share one reading. */
const FRESH_FOR_MS = 2000;

export function offerOf(mcpTools: AgentTool[]): string {
  const tools = mcpTools.map(({ name, description, parameters }) => [name, description, parameters]);
  return contentHash([AUDIENCES.program, HABITS, os.type(), tools]);
}

/** What an agent of this drive is given if it starts now. Agents and the checks of earlier answers share it. */
export class AgentSetting implements WorkerKnowledge {
  private readonly closing = new AbortController();
  private readonly readings = new Map<string, Promise<ProjectInstructions>>();
  private readonly offers = new Map<AgentProfile | null, Promise<string>>();
  private spare?: Promise<Worktree>;

  readonly signal = this.closing.signal;

  constructor(
    private readonly state: DriveState,
    private readonly mcp: RunMcpServers,
    private readonly workspace: Workspace,
  ) {}

  async projectInstructions(workplace: string): Promise<ProjectInstructions> {
    const { platform, settings } = this.state;
    const directory = await this.instructionsFolder(workplace);
    const recent = this.readings.get(directory);
    if (recent) return recent;
    const reading = readProjectInstructions(platform.env, directory, {
      hidden: this.workspace.hidden,
      grants: settings.grants,
      isElsewhere: settings.ref !== undefined || directory !== workplace,
    });
    this.readings.set(directory, reading);
    setTimeout(() => this.readings.delete(directory), FRESH_FOR_MS).unref();
    return reading;
  }

  private async instructionsFolder(workplace: string): Promise<string> {
    const { platform, run, settings, definitions } = this.state;
    if (settings.ref) return definitions;
    if (settings.task?.kind !== "agent" || !settings.task.isVerifier) return workplace;
    return projectDirectory(platform, await findProject(platform.db, run.projectId));
  }

  /** For when an agent may have changed the files there. */
  forget(directory: string): void {
    this.readings.delete(directory);
  }

  async offer(profile: AgentProfile | null): Promise<string> {
    const { workspace, signal } = this;
    signal.throwIfAborted();
    const offer =
      this.offers.get(profile) ??
      this.mcp.withTools({ workspace, limits: profile ?? {}, signal }, (tools) =>
        Promise.resolve(offerOf(tools)),
      );
    this.offers.set(profile, offer);
    return offer;
  }

  async worktree(): Promise<string> {
    this.signal.throwIfAborted();
    return (await (this.spare ??= openSpareWorktree(this.state, this.signal))).directory;
  }

  async close(): Promise<void> {
    this.closing.abort();
    const spare = await this.spare?.catch(() => undefined);
    // A new holder may already be using it.
    if (!this.state.lease.lost.aborted) await spare?.discard();
  }
}
