import { createHash } from "node:crypto";
import type { Message, ToolCall } from "@/server/core/agents/conversation";
import { isRecord } from "@/server/core/json";
import { truncate } from "@/server/core/text/text";
import type { ToolResult } from "@/worker/agents/agent-job";

/** Turns in a row that brought nothing new. */
const STALE_TURNS_TO_WARN = 3;
const STALE_TURNS_TO_STOP = 15;
/** Looking at something a second time is ordinary, for instance after a summary. */
const SIGHTINGS_TO_WARN = 3;
const WARNINGS_TO_STOP = 3;

export const CIRCLE_WARNING =
  "\n\n[You are going in circles: you have made this same call before, more than once, with this same result. Do something different, or give your answer and say what you could not do. If you go on repeating, you will be stopped.]";

export type Progress = "fine" | "warn" | "stop";
export interface MadeCall {
  call: ToolCall;
  result: ToolResult;
}

/**
 * Notices an agent whose turns only repeat earlier calls and get the earlier results. That covers a cycle of any
 * length, and one new call or one changed result starts the count again.
 */
export class CircleWatch {
  private readonly sightings = new Map<string, number>();
  private staleTurns = 0;
  private warnings = 0;

  /** Takes up the count from the work so far, so that a restart forgives nothing. */
  constructor(exchange: Message[]) {
    const turns: { calls: ToolCall[]; made: MadeCall[] }[] = [];
    for (const message of exchange) {
      if (message.role === "assistant") turns.push({ calls: message.toolCalls, made: [] });
      if (message.role !== "tool") continue;
      const call = turns.at(-1)?.calls.find(({ id }) => id === message.callId);
      if (call) turns.at(-1)?.made.push({ call, result: message });
    }
    for (const { made } of turns) this.see(made);
  }

  see(turn: MadeCall[]): Progress {
    if (turn.length === 0) return "fine";
    const prints = new Set(turn.map(fingerprint));
    for (const print of prints) this.sightings.set(print, (this.sightings.get(print) ?? 0) + 1);
    const fewest = Math.min(...[...prints].map((print) => this.sightings.get(print) ?? 0));
    if (fewest === 1 || turn.some(isWait)) {
      this.staleTurns = this.warnings = 0;
      return "fine";
    }
    if (++this.staleTurns < STALE_TURNS_TO_WARN || fewest < SIGHTINGS_TO_WARN) return "fine";
    return this.warnings++ >= WARNINGS_TO_STOP && this.staleTurns >= STALE_TURNS_TO_STOP ? "stop" : "warn";
  }
}

export function describeCircle({ name, input }: ToolCall): string {
  const call = `${name} ${truncate(JSON.stringify(input), 200)}`;
  return `The agent went in circles, although it was warned: for ${STALE_TURNS_TO_STOP} turns it only repeated calls that gave the same results. The last was ${call}.`;
}

/** An agent that waits between its looks is polling, however long nothing changes. Its deadline bounds that. */
function isWait({ call: { name, input }, result }: MadeCall): boolean {
  const command = isRecord(input) && typeof input.command === "string" ? input.command : "";
  if (result.isError && !command) return false;
  return /(^|[_-])(wait|sleep)([_-]|$)/i.test(name) || /(^|[\s;&|(])sleep +[\d.$]/.test(command);
}

function fingerprint({ call, result }: MadeCall): string {
  const input = isRecord(call.input)
    ? Object.entries(call.input).sort(([first], [second]) => first.localeCompare(second))
    : call.input;
  const content = JSON.stringify([call.name, input, result.output.replace(CIRCLE_WARNING, "")]);
  return createHash("sha256").update(content).digest("base64");
}
