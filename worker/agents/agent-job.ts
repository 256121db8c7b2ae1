import type { Access } from "@/server/core/agents/access";
import type { Pause, Wait } from "@/server/core/agents/agent-outcome";
import type { Message } from "@/server/core/agents/conversation";
import type { Json, JsonSchema } from "@/server/core/json";
import type { Grants, RuntimeName } from "@/server/core/project-settings";
import type { Effort } from "@/server/core/runs/script-protocol";
import type { Usage } from "@/server/core/agents/usage";
import type { ProgramTool } from "@/server/definitions/workflows/profile-tools";
import type { HiddenFiles } from "@/server/projects/files/hidden-files";
import type { Siblings } from "@/server/models/prompt-cache/run-prompts";
import type { ToolImage } from "@/server/core/agents/images";
import type { FaultKind } from "@/server/models/provider-fault";

export interface ToolResult {
  output: string;
  isError: boolean;
  images?: ToolImage[];
}

export interface ToolControl {
  signal: AbortSignal;
  /** Resets the idle timer, as a command does when it prints. */
  onActivity: () => void;
  /** Holds the idle timer during work that has a timeout of its own. */
  allowSilence?: <Result>(work: () => Promise<Result>) => Promise<Result>;
}

export interface AgentTool {
  name: string;
  description: string;
  parameters: JsonSchema;
  /** Checks its own input. Whatever goes wrong comes back as a result that the model can act on. */
  execute(input: Json, control: ToolControl): Promise<ToolResult>;
}

/** Where an agent works and what it may do there. */
export interface Workspace {
  directory: string;
  access: Access;
  grants: Grants;
  /** What its file tools neither show nor change. */
  hidden?: HiddenFiles;
  /** The folder MUSTER_ARTIFACTS, which its file tools and commands can reach too. */
  artifacts?: string;
  /** Skills that lie outside its folder, and which it may read. */
  skillFolders?: string[];
  /** The job that owns its commands, so that a later holder can end them. */
  jobId: string;
  /** Nobody watches, so permission requests are denied at once. */
  isUnattended?: boolean;
}

export interface AgentLimits {
  idleTimeoutMs: number;
  deadlineMs: number;
  maxTurns: number;
}

/** One agent's work: a call of a workflow, or a turn of a chat. */
export interface AgentJob {
  runtime: RuntimeName;
  /** Names the agent in a permission request. */
  label?: string;
  /** As `provider/model`, with an optional `#variant`. Null leaves the choice to an outside runtime. */
  model: string | null;
  effort?: Effort;
  /** A workflow agent is told that a program reads its reply and that nobody answers questions. */
  audience: "program" | "person";
  /** Added to the system prompt: a profile's text, or how to use the extra tools. */
  instructions?: string;
  workspace: Workspace;
  /** Narrows the built-in tools to these names, as a profile does. */
  toolNames?: string[];
  /** Tools of an outside program that a profile takes away. */
  withheldProgramTools?: ProgramTool[];
  omitsProjectInstructions?: boolean;
  /** The text of the instruction files, when the caller has read them. */
  projectInstructions?: string;
  /** Its folder holds code under review. An outside program must load no instructions, skills or settings from it. */
  distrustsFolder?: boolean;
  /** Its folder is a worktree, whose path differs among siblings or among runs. */
  isIsolated?: boolean;
  /** Set when its prompt is long enough to share a start with other agents. */
  siblings?: Siblings;
  extraTools: AgentTool[];
  /** What was said before: a chat so far, a fork's source, or this agent's own unfinished work. */
  history: Message[];
  /** An outside runtime's name for that history, and whether to copy it or to continue it. */
  from?: { ref: string; fork: boolean };
  /** The next user message. Null continues from `history`. */
  prompt: string | null;
  schema?: JsonSchema;
  limits: AgentLimits;
  /** What the agent used before it was interrupted, so that its limits hold across a restart. */
  turnsUsed: number;
  signal: AbortSignal;
}

/** A model call that is about to be made. */
export interface NextCall {
  model: string | null;
  /** An estimate, or 0 when only an outside program knows. */
  promptTokens: number;
  signal: AbortSignal;
  /** Null when the call is made whatever the answer, so that waiting would gain nothing. */
  onWait: ((wait: Wait | null) => void) | null;
}

export interface CallEnd {
  fault: FaultKind | undefined;
  /** Muster ended the request, which its provider may bill all the same. */
  hasHungUp: boolean;
}

/** How an agent reports to whoever stores its work. Only what gives a promise is waited for. */
export interface AgentObserver {
  /** Near a cap it waits for other calls. A pause ends the agent, unfinished, before it spends anything more. */
  beforeModelCall(call: NextCall): Promise<Pause | null>;
  /** The call is no longer in flight, whether or not it was billed. */
  afterModelCall?(end: CallEnd): void;
  /** What people have sent to the agent, and its conversation does not hold yet. */
  unreadMessages?(): Promise<Message[]>;
  /** Every new entry of the conversation, the prompt included. */
  onMessage(message: Message): void;
  /** Once per model call, whether or not it led anywhere. */
  onUsage(usage: Usage): void;
  /** Null when the wait is over. */
  onWait(wait: Wait | null): void;
  onActivity(): void;
  /** The reply so far, while it streams. */
  onDraft?(text: string): void;
  onRuntimeRef?(ref: string): void;
  /** The model that an outside runtime turned out to use. */
  onModel?(model: string): void;
}
