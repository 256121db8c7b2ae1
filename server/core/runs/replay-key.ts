import { createHash } from "node:crypto";
import type { AgentRequest } from "./script-protocol";

export function contentHash(content: unknown): string {
  return createHash("sha256").update(JSON.stringify(content)).digest("base64url").slice(0, 27);
}

/**
 * Names each thing that a script asks for by its content, and by how many identical ones came before. The order
 * of different calls is thus irrelevant, and identical calls stay separate. Stored runs depend on these keys.
 */
export class ReplayKeys {
  private readonly seen = new Map<string, number>();

  /** The phase is left out, because concurrent branches share it. A fork's key includes its source's. */
  forAgent(request: AgentRequest, forkSourceKey: string | undefined): string {
    const { prompt, label, profile, model, schema, id, effort, isolation, child } = request;
    const content = [prompt, label, profile, model, schema, id, forkSourceKey, effort, isolation, child];
    return this.next(request.worktree === undefined ? content : [...content, request.worktree]);
  }

  next(content: unknown): string {
    const hash = contentHash(content);
    const occurrence = this.seen.get(hash) ?? 0;
    this.seen.set(hash, occurrence + 1);
    return `${hash}:${occurrence}`;
  }
}
