import { realpathSync } from "node:fs";
import type { AgentOutcome } from "@/server/core/agents/agent-outcome";
import { isChangingTool, type Message } from "@/server/core/agents/conversation";
import { isSteering } from "@/server/core/agents/steering";
import { errorMessage } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import { contentHash } from "@/server/core/runs/replay-key";
import { fromStored } from "@/server/core/stored";
import { allFiles } from "@/server/projects/files/find-files";
import type { FileScope } from "@/server/projects/files/workspace-paths";
import type { WantedCall } from "@/server/runs/reuse/answer-finder";
import { briefingChange, briefingOf, offeredTools } from "@/server/runs/reuse/incremental/briefing";
import { declaredChange, readDeclared } from "@/server/runs/reuse/incremental/declared-files";
import { READ_TOOLS, type Seen, seenSchema } from "@/server/runs/reuse/incremental/seen";
import type { AgentJob } from "@/worker/agents/agent-job";
import { recordedReads } from "@/worker/agents/tools/recorded-reads";
import { offerOf } from "./agent-setting";
import type { DriveState } from "./drive-state";
import type { Call } from "./journal";

const UNCHECKED: Partial<Record<string, string>> = { shell: "ran a command", web_fetch: "fetched a page" };

/**
 * Stores what an agent's answer rests on, in every run, since any later one may be incremental. What the agent is
 * given is stored as it starts, so that one which goes on after a crash can be compared with it.
 */
export class SeenRecorder {
  private readonly files: FileScope;
  private seen: Seen;
  /** To name a file that changed. Unknown after a crash. */
  private stamps: string[] | null = null;

  constructor(
    private readonly state: DriveState,
    private readonly call: Call,
    private readonly wanted: Omit<WantedCall, "key">,
    private readonly job: AgentJob,
  ) {
    const { settings, platform } = state;
    const given = { projectInstructions: job.projectInstructions ?? "", offer: offerOf(job.extraTools) };
    const unchecked = settings.runtime === "builtin" ? null : `ran on ${settings.runtime}`;
    const briefing = briefingOf(settings, wanted, given);
    this.seen = { briefing, declared: null, reads: [], unchecked, doubt: null, folder: null };
    this.files = { platform, workspace: job.workspace };
  }

  /** `conversation` is the agent's own, and grows as it works. A fork's source answers for what the fork inherits. */
  async around(conversation: Message[], work: () => Promise<AgentOutcome>): Promise<AgentOutcome> {
    await this.store(() => (conversation.length > 0 ? this.goOn() : this.begin()));
    const outcome = await work();
    if (outcome.status === "answered") await this.store(() => this.end(conversation, outcome.answer));
    return outcome;
  }

  /** Each step gives a reason never to take the answer, or null. A fault in one must not cost the agent its work. */
  private async store(step: () => Promise<string | null> | string | null): Promise<void> {
    try {
      const doubt = await step();
      this.seen.doubt ??= doubt;
    } catch (error) {
      this.seen.doubt ??= `What it saw could not be recorded. ${errorMessage(error)}`;
    }
    this.state.journal.updateCall(this.call, { seenJson: JSON.stringify(this.seen) });
  }

  private async begin(): Promise<null> {
    const { seen, job } = this;
    const { cache } = this.wanted.request;
    if (!cache) return null;
    seen.declared = await readDeclared(this.files, cache.files, job.signal, (glob) =>
      this.state.log.warnOnce(`No file matches ${glob} in cache.files.`),
    );
    if (job.workspace.access === "read" && job.extraTools.length === 0) return null;
    this.stamps = await this.readStamps();
    seen.stamp = contentHash(this.stamps);
    return null;
  }

  private goOn(): string | null {
    if (this.call.seenJson === null) return "It began without a record of what it was given.";
    const { briefing } = this.seen;
    this.seen = fromStored(seenSchema, this.call.seenJson);
    const isSame = briefingChange(this.seen.briefing, briefing) === null;
    return isSame ? null : "Its model, instructions or tools changed in the middle of its earlier work.";
  }

  private async end(conversation: Message[], answer: Json): Promise<string | null> {
    const { seen, job } = this;
    const { stamp, declared } = seen;
    delete seen.stamp;
    if (conversation.some(isSteering))
      return "A person steered it, so its answer is not what the prompt alone gives.";
    const offered = offeredTools(this.state.settings, this.wanted.profile);
    // A call counts even without a result, since a crash may have come between the two.
    const called = conversation.flatMap((message) => (message.role === "assistant" ? message.toolCalls : []));
    const used = [...offered, ...job.extraTools]
      .map(({ name }) => name)
      .filter((name) => called.some((call) => call.name === name));
    if (used.includes("write_file") || used.includes("edit_file")) return "It wrote to files.";

    // Waiting for a thread here would hold the answer back until every other agent has had its turn.
    const folders = [realpathSync.native(job.workspace.directory), job.workspace.directory];
    const answerJson = JSON.stringify(answer);
    seen.folder = folders.find((folder) => answerJson.includes(JSON.stringify(folder).slice(1, -1))) ?? null;
    if (job.runtime === "builtin") seen.reads = recordedReads(conversation, offered, folders);
    const other = used.find((name) => !READ_TOOLS.some((tool) => tool === name));
    if (other !== undefined) seen.unchecked ??= UNCHECKED[other] ?? `used ${other}`;
    if (!declared) return null;

    const mayHaveWritten = job.runtime !== "builtin" || used.some(isChangingTool);
    const stamps = mayHaveWritten && stamp !== undefined ? await this.readStamps() : null;
    if (stamps && contentHash(stamps) !== stamp)
      return `${this.firstChanged(stamps)} changed during its earlier work.`;
    const change = declaredChange(declared, await readDeclared(this.files, declared.globs, job.signal));
    return change && `During its earlier work: ${change}`;
  }

  private readStamps(): Promise<string[]> {
    return allFiles(this.files, { path: ".", withStamps: true }, this.job.signal);
  }

  private firstChanged(now: string[]): string {
    const [before, after] = [new Set(this.stamps ?? now), new Set(now)];
    const changed = now.find((line) => !before.has(line)) ?? [...before].find((line) => !after.has(line));
    return changed?.split("\0")[0] ?? "Files";
  }
}
