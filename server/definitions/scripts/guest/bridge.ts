import type { Json } from "@/server/core/json";
import type { LogLevel, Script } from "@/server/core/runs/script-protocol";
import type { StepKind } from "@/server/core/runs/steps";

/**
 * The functions in this folder run inside QuickJS. They get there as text, through `toString()`, so each must be
 * whole in itself: it may import types, and use nothing but its parameters and the language's built-ins.
 */

/** What was thrown. A stack is how the thread learns the script's line. */
export interface Thrown {
  message: string;
  stack: string;
}

/** `scope` is 0 for the run's script, and for a child workflow the ticket that loaded it. */
export type GuestCall =
  | { type: "agent"; scope: number; prompt: Json | undefined; options: Record<string, Json | undefined> }
  | {
      type: "step";
      kind: StepKind;
      scope: number;
      subject: Json | undefined;
      options: Record<string, Json | undefined>;
    }
  | { type: "child"; scope: number; ref: Json | undefined; caller: Thrown }
  | { type: "child-failed"; scope: number; thrown: Thrown }
  | { type: "phase"; scope: number; title: string }
  | { type: "log"; level: LogLevel; text: string }
  | { type: "dropped"; what: string; thrown: Thrown }
  | { type: "timer"; delayMs: number }
  | { type: "clear-timer"; ticket: number }
  | { type: "spent" }
  | { type: "url"; url: string; base: string | undefined }
  | { type: "returning"; place: string }
  | { type: "failed"; thrown: Thrown };

/** A refusal is thrown where the call was made. */
export type HostReply = { value: Json } | { refusal: string };

/** All that the guest can reach. Only JSON text crosses, which keeps NUL and lone surrogates whole. */
export interface Host {
  call: (callJson: string) => string;
  finish: (resultJson: string) => void;
}

export interface GuestSettings {
  tokenBudget: number | null;
  entries: number;
  logLineLength: number;
}

export type ReleaseKind = "value" | "error" | Script["style"];

/** A script's body, wrapped to take its globals. */
export type ScriptBody = (globals: object, mark: Link["mark"]) => () => Promise<unknown>;

/** What the guest's parts share. */
export interface Link {
  call: (call: GuestCall) => Json;
  /** By ticket. `payload` is an answer's JSON, an error's message or a child's body. */
  waiting: Map<number, (kind: ReleaseKind, payload: unknown) => void>;
  describe: (error: unknown) => Thrown;
  /** Notes where a value is thrown or returned, as a stack would name the place, and gives the value back. */
  mark: (place: string, isResult: boolean, value: unknown) => unknown;
  /** The place of the top-level `return` that was reached, or "". */
  resultPlace: () => string;
  log: (level: LogLevel, values: unknown[]) => void;
  fail: (error: unknown) => void;
}
