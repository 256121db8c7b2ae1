import type { Session } from "./session";
import { measurementWork } from "./measurement-work";
import { optimizationWork } from "./optimization-work";
import { runWork } from "./run-work";

/** What `show`, `wait`, `approve`, `decline` and `stop` do for one kind of work. */
export interface WorkCommands {
  show(session: Session, id: string): Promise<void>;
  /** Prints the work once it is no longer going, and sets the exit status. */
  wait(session: Session, id: string, options?: { isOnlooker: boolean }): Promise<void>;
  change(session: Session, verb: "approve" | "decline" | "stop", id: string): Promise<unknown>;
}

const WORK_BY_PREFIX: Record<string, WorkCommands> = {
  run: runWork,
  measurement: measurementWork,
  optimization: optimizationWork,
};

/** An id's prefix says what it names. */
export function commandsFor(id: string): WorkCommands {
  return Object.entries(WORK_BY_PREFIX).find(([prefix]) => id.startsWith(`${prefix}_`))?.[1] ?? runWork;
}

/** A page's address works wherever its id does. */
export function idOf(idOrUrl: string): string {
  return URL.canParse(idOrUrl) ? (new URL(idOrUrl).pathname.split("/").at(-1) ?? idOrUrl) : idOrUrl;
}
