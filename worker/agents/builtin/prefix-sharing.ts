import { createHash } from "node:crypto";
import type { LanguageModelV3FunctionTool, LanguageModelV3Message } from "@ai-sdk/provider";
import type { ModelTarget } from "@/server/models/catalog";
import { type CacheRules, cacheRules } from "@/server/models/prompt-cache/cache-rules";
import type { KeyLane } from "@/server/models/prompt-cache/key-lanes";
import type { Cut } from "@/server/models/prompt-cache/prefix-tree";
import type { Siblings } from "@/server/models/prompt-cache/run-prompts";
import type { PrefixUse } from "@/server/models/prompt-cache/warm-ups";
import { promptBytes } from "@/server/models/prompt-size";
import type { AgentHost } from "@/worker/agents/agent-host";

/** About 1,000 tokens. Less saves too little to hold an agent back for. */
const MIN_LENGTH_TO_WAIT_FOR = 4096;
/** Errs toward a mark, which costs nothing where the prefix turns out too short. */
const FEWEST_BYTES_PER_TOKEN = 3;
const WAIT = { reason: "another agent to put their shared prompt in the cache", until: null };

interface Call {
  system: string;
  messages: LanguageModelV3Message[];
  tools?: LanguageModelV3FunctionTool[];
}

/** How one request differs for the sake of the cache. */
export interface SharedRequest extends PrefixUse {
  messages: LanguageModelV3Message[];
  /** Undefined leaves the conversation its own key. */
  key: string | undefined;
}

/** The prompt as it is sent on every turn, and the prefixes of it that others share. */
interface Layout {
  message: LanguageModelV3Message;
  /** The one that most agents share. */
  widest: Prefix;
  prefixes: Prefix[];
}

interface Prefix {
  at: number;
  /** A hash of all that the provider must find the same. */
  id: string;
}

/** Lets one agent share the start of its prompt with its siblings, through the provider's cache. */
export class PrefixSharing {
  private layout: Layout | null | undefined;
  private lane: KeyLane | null | undefined;
  private hasAsked = false;

  private constructor(
    private readonly host: AgentHost,
    private readonly siblings: Siblings,
    private readonly rules: CacheRules,
  ) {}

  /** Null for a short prompt, and for a provider with no such cache. */
  static open(host: AgentHost, target: ModelTarget): PrefixSharing | null {
    const { siblings } = host.job;
    const rules = siblings && cacheRules(target);
    return rules ? new PrefixSharing(host, siblings, rules) : null;
  }

  /** Resolves when the request may go. Null when it shares nothing, as a request for a summary does not. */
  async prepare(call: Call): Promise<SharedRequest | null> {
    const index = call.tools ? call.messages.findLastIndex((message) => this.isPrompt(message)) : -1;
    if (index < 0) return null;
    if (this.layout === undefined) this.layout = this.layOut(call, index);
    if (!this.layout) return null;
    const { message, widest, prefixes } = this.layout;
    const key = this.rules.limitsKeyRate ? this.takeKey(widest, call.messages.slice(index + 1)) : widest.id;
    const names = key === undefined ? [] : worthWaitingFor(prefixes).map(({ id }) => `${key} ${id}`);
    return { ...(await this.enter(names)), key, messages: call.messages.with(index, message) };
  }

  /** Only an agent's first request waits. A later one has a longer prefix of its own in the cache. */
  private async enter(names: string[]): Promise<PrefixUse> {
    const { host, siblings, hasAsked } = this;
    this.hasAsked = true;
    if (hasAsked) return siblings.warmUps.use(names);
    return siblings.warmUps.enter(names, host.signal, (isWaiting) =>
      host.recordWait(isWaiting ? WAIT : null),
    );
  }

  private isPrompt({ role, content }: LanguageModelV3Message): boolean {
    return role === "user" && content[0]?.type === "text" && content[0].text === this.siblings.prompt;
  }

  private layOut({ system, tools, messages }: Call, index: number): Layout | null {
    const { prompt } = this.siblings;
    const { mark, minTokens } = this.rules;
    const { workspace, model, effort } = this.host.job;
    const before = [{ role: "system" as const, content: system }, ...messages.slice(0, index)];
    const missingBytes = minTokens * FEWEST_BYTES_PER_TOKEN - promptBytes({ prompt: before, tools });
    const cuts = this.siblings.findCuts();
    const marked = chooseMarks(
      cuts.filter(({ at }) => Buffer.byteLength(prompt.slice(0, at)) >= missingBytes),
    );

    const hash = createHash("sha256").update(JSON.stringify([workspace.jobId, model, effort, tools, before]));
    const prefixes: Prefix[] = [];
    const content = [...cuts, null].map((cut, place) => {
      const text = prompt.slice(cuts[place - 1]?.at, cut?.at);
      const isMarked = cut !== null && marked.includes(cut);
      if (cut) hash.update(`${text.length} ${text}`);
      if (isMarked) prefixes.push({ at: cut.at, id: hash.copy().digest("base64url") });
      return { type: "text" as const, text, ...(isMarked && mark && { providerOptions: mark }) };
    });
    const [widest] = prefixes;
    if (!widest) return null;
    const message = {
      role: "user" as const,
      content: mark ? content : [{ type: "text" as const, text: prompt }],
    };
    return { message, widest, prefixes };
  }

  /** A conversation keeps its key while the rate allows. Then it keeps whichever is longer: the prefix or its work. */
  private takeKey(prefix: Prefix, work: LanguageModelV3Message[]): string | undefined {
    if (this.lane !== null && !this.lane?.take()) {
      const hasOutgrown = promptBytes({ prompt: work }) > prefix.at;
      this.lane = hasOutgrown ? null : this.siblings.lanes.join(prefix.id, this.host.signal);
    }
    return this.lane?.key;
  }
}

/** Each wait has to save enough beyond what the one before it saved. */
function worthWaitingFor(prefixes: Prefix[]): Prefix[] {
  const chosen: Prefix[] = [];
  for (const prefix of prefixes)
    if (prefix.at - (chosen.at(-1)?.at ?? 0) >= MIN_LENGTH_TO_WAIT_FOR) chosen.push(prefix);
  return chosen;
}

/**
 * Of a request's four marks, the system prompt and the conversation's end have one each. The others go to the cut
 * that saves most, and to the last. Where the last saves most, the other goes to the next best.
 */
function chooseMarks(cuts: Cut[]): Cut[] {
  const saving = ({ at, prompts }: Cut): number => at * (prompts - 1);
  const [best] = cuts.slice(0, -1).sort((one, other) => saving(other) - saving(one));
  return cuts.filter((cut) => cut === best || cut === cuts.at(-1));
}
