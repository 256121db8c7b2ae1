import { kindOf, type WorkKind } from "@/server/core/work/work-kind";
import type { Session } from "./session";
import { measurementCommands } from "./measurement-commands";
import { mergeCommands } from "./merge-commands";
import { optimizationCommands } from "./optimization-commands";
import { runCommands } from "./run-commands";

/** What `show` and `wait` do for one kind of work. */
export interface WorkCommands {
  show(session: Session, id: string): Promise<void>;
  /** Prints the work once it is no longer going, and sets the exit status. */
  wait(session: Session, id: string, options?: { isOnlooker: boolean }): Promise<void>;
}

const COMMANDS: Record<WorkKind, WorkCommands> = {
  run: runCommands,
  measurement: measurementCommands,
  optimization: optimizationCommands,
  merge: mergeCommands,
};

export function commandsFor(id: string): WorkCommands {
  return COMMANDS[kindOf(id) ?? "run"];
}

/** A page's address works wherever its id does. */
export function idOf(idOrUrl: string): string {
  return URL.canParse(idOrUrl) ? (new URL(idOrUrl).pathname.split("/").at(-1) ?? idOrUrl) : idOrUrl;
}
