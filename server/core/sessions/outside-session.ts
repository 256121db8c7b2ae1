/** A session in a person's own OpenCode. Work that it proposed has this, as text, in the place of a session's id. */
export interface OutsideSession {
  personId: string;
  /** OpenCode's own name for it. */
  ref: string;
}

/** What `muster mcp` adds to a call's `_meta` when it can post reports into the session that calls. */
export const REPORTS_TO = "muster/opencodeSession";

export function asSessionRef(value: unknown): string | undefined {
  return typeof value === "string" && /^ses[\w-]{1,100}$/.test(value) ? value : undefined;
}

export function outsideSessionId({ personId, ref }: OutsideSession): string {
  return `opencode:${ref}:${personId}`;
}

/** Null for one of Muster's own sessions. */
export function parseOutsideSession(sessionId: string): OutsideSession | null {
  const [, ref, personId] = /^opencode:([\w-]+):(.+)$/.exec(sessionId) ?? [];
  return ref && personId ? { ref, personId } : null;
}
