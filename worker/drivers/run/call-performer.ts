import type { AgentOutcome } from "@/server/core/agents/agent-outcome";
import { mayChangeFiles, type Message } from "@/server/core/agents/conversation";
import type { AgentRequest } from "@/server/core/runs/script-protocol";
import { knownSecrets } from "@/server/models/known-secrets";
import { RunPrompts } from "@/server/models/prompt-cache/run-prompts";
import { personalDirectory } from "@/server/projects/project-directory";
import { callModel, NO_MODEL } from "@/server/runs/call-model";
import { readConversation } from "@/server/runs/read-conversation";
import { originOf } from "@/server/runs/reuse/answer-finder";
import { accessOf, needsWorktree } from "@/server/runs/reuse/incremental/briefing";
import { hasOwnCheckout } from "@/server/runs/run-settings";
import { profileWarnings } from "@/server/runtimes/profile-warnings";
import { type AgentProfile, findProfile } from "@/server/definitions/workflows/profiles";
import type { AgentJob, Workspace } from "@/worker/agents/agent-job";
import { runAgent } from "@/worker/agents/run-agent";
import { performTask } from "./perform-task";
import { AgentSetting } from "./agent-setting";
import type { AskedCall } from "./call-ledger";
import { CallRecorder, type CallSpender } from "./call-recorder";
import type { DriveState } from "./drive-state";
import { answerInDryRun } from "./dry-run-answers";
import { inNamedWorktree, inOwnWorktree } from "./isolation";
import { noteEdits } from "./note-changes";
import { RunMcpServers } from "./run-mcp-servers";
import { SeenRecorder } from "./seen-recorder";
import { SteeringInbox } from "./steering-inbox";
import { artifactsFolderOf } from "./open-artifacts";
import { briefTask } from "./task-skill";

/** Turns one `agent()` into an agent at work: its profile, model, folder, tools and history. */
export class CallPerformer {
  readonly setting: AgentSetting;
  private readonly profiles = new Map<string, Promise<AgentProfile | null>>();
  private readonly prompts = new RunPrompts();
  private readonly mcp: RunMcpServers;
  private readonly inbox: SteeringInbox;

  constructor(private readonly state: DriveState) {
    this.inbox = new SteeringInbox(state);
    this.mcp = new RunMcpServers(state, this.workspace);
    this.setting = new AgentSetting(state, this.mcp, this.workspace);
  }

  /** Hears of every `agent()` as the script asks it, to know which prompts begin alike. */
  notePrompt(request: AgentRequest): void {
    const { run, settings } = this.state;
    if (!run.dryRun && settings.runtime === "builtin") this.prompts.add(request);
  }

  async perform(asked: AskedCall, signal: AbortSignal, spender: CallSpender): Promise<AgentOutcome> {
    const { platform, journal, run, settings, models, trace } = this.state;
    const { call } = asked;
    // An agent that a pause or a crash interrupted goes on from where its conversation stands.
    const own = call.lastActivityAt === null ? [] : await readConversation(platform.db, call.id);
    const recorder = new CallRecorder(journal, call, asked.request.prompt, [...own], spender, this.inbox);
    recorder.tracer = trace?.agent(call, await knownSecrets(platform, models));
    const { task } = settings;
    try {
      if (task && task.kind !== "agent") return await performTask(this.state, task, asked, recorder, signal);
      return run.dryRun
        ? answerInDryRun(asked, recorder, settings.answers)
        : await this.runAgent(asked, own, recorder, signal);
    } finally {
      recorder.onWait(null);
      recorder.tracer?.flush();
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.setting.close(), this.mcp.close()]);
  }

  private async runAgent(
    asked: AskedCall,
    own: Message[],
    recorder: CallRecorder,
    signal: AbortSignal,
  ): Promise<AgentOutcome> {
    const { platform, run, settings, models, journal, log } = this.state;
    const { request, call, source } = asked;
    const profile = await this.profileOf(request.profile);
    const { model, warning } = callModel(models, settings, { ...request, profileModel: profile?.model });
    if (warning) log.warnOnce(warning);
    if (model === null && settings.runtime === "builtin")
      return { status: "paused", pause: { cause: "auth", message: NO_MODEL } };
    journal.updateCall(call, { model });

    const task = settings.task?.kind === "agent" ? settings.task : null;
    const { instructions = profile?.instructions, skillFolders } = await briefTask(this.state);
    const ref = call.runtimeRef ?? source?.call.runtimeRef;
    const job: Omit<AgentJob, "extraTools"> = {
      runtime: settings.runtime,
      label: call.label,
      model,
      effort: request.effort ?? profile?.effort,
      audience: "program",
      instructions,
      workspace: { ...this.workspace, access: accessOf(settings, profile) },
      toolNames: task?.toolNames ?? profile?.toolNames,
      withheldProgramTools: profile?.withheldProgramTools,
      omitsProjectInstructions: task?.omitsProjectInstructions ?? profile?.omitsProjectInstructions,
      history: [...(await this.inheritedHistory(source)), ...own],
      from: ref ? { ref, fork: call.runtimeRef === null } : undefined,
      prompt: own.some((message) => message.role === "user") ? null : request.prompt,
      // A program would itself find the skill that a trial must do without, and the hooks in a resolver's worktree.
      distrustsFolder:
        settings.ref !== undefined || task?.skill !== undefined || task?.omitsProjectInstructions === true,
      siblings: this.prompts.siblingsOf(request),
      schema: request.schema,
      limits: {
        idleTimeoutMs: Math.min(settings.idleTimeoutMs, request.idleTimeoutMs ?? Infinity),
        deadlineMs: Math.min(settings.deadlineMs, request.timeoutMs ?? Infinity),
        maxTurns: Math.min(settings.maxTurns, request.maxTurns ?? profile?.maxTurns ?? Infinity),
      },
      turnsUsed: call.turns,
      signal,
    };
    const wanted = { request, profile, model, sourceId: source && originOf(source.call) };
    const work = (directory: string): Promise<AgentOutcome> => {
      const workspace = { ...job.workspace, directory };
      const isIsolated = directory !== job.workspace.directory || hasOwnCheckout(settings);
      return this.mcp.withTools({ workspace, limits: profile ?? {}, signal }, async (extraTools) => {
        // An outside program reads instruction files itself, so they matter only to its declared files.
        const isBriefed = settings.runtime === "builtin" || Boolean(request.cache) || job.distrustsFolder;
        const briefing = isBriefed ? await this.setting.projectInstructions(directory) : undefined;
        const whole = {
          ...{ ...job, isIsolated, extraTools, projectInstructions: briefing?.text },
          workspace: { ...workspace, skillFolders: [...skillFolders, ...(briefing?.skillFolders ?? [])] },
        };
        const converse = (): Promise<AgentOutcome> => runAgent(platform, models, whole, recorder);
        // No run takes a trial's answers.
        const seen = run.parentId === null ? new SeenRecorder(this.state, call, wanted, whole) : null;
        const outcome = await (seen?.around(recorder.conversation, converse) ?? converse());
        if (recorder.conversation.some(mayChangeFiles)) this.setting.forget(directory);
        return outcome;
      });
    };
    const name = request.worktree;
    if (name !== undefined) return inNamedWorktree(this.state, { call, name }, signal, work);
    if (needsWorktree(settings, wanted)) return inOwnWorktree(this.state, call, signal, work);
    const outcome = await work(job.workspace.directory);
    if (outcome.status === "answered" && run.parentId === null && job.workspace.access !== "read")
      await noteEdits(this.state, call, recorder.conversation);
    return outcome;
  }

  private get workspace(): Workspace {
    const { directory, settings, run } = this.state;
    const { access, grants, hidden, isUnattended } = settings;
    return {
      directory,
      access,
      grants,
      hidden,
      isUnattended,
      jobId: run.id,
      artifacts: artifactsFolderOf(this.state),
    };
  }

  private async profileOf(name: string | undefined): Promise<AgentProfile | null> {
    if (name === undefined) return null;
    const { platform, definitions, settings, log } = this.state;
    const lookup = this.profiles.get(name) ?? findProfile(definitions, personalDirectory(platform), name);
    this.profiles.set(name, lookup);
    const profile = await lookup;
    for (const warning of profileWarnings(name, profile, settings.runtime)) log.warnOnce(warning);
    return profile;
  }

  private async inheritedHistory(source: AskedCall | undefined): Promise<Message[]> {
    if (!source) return [];
    const own = await readConversation(this.state.platform.db, source.call.id);
    return [...(await this.inheritedHistory(source.source)), ...own];
  }
}
