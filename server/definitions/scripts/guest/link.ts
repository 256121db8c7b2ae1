import type { Json } from "@/server/core/json";
import type { GuestCall, GuestSettings, Host, HostReply, Link, Thrown } from "./bridge";

export function createLink(host: Host, settings: GuestSettings): Link {
  const { parse, stringify } = JSON;

  function call(request: GuestCall): Json {
    const reply = parse(host.call(stringify(request))) as HostReply;
    if ("refusal" in reply) throw new Error(reply.refusal);
    return reply.value;
  }

  function show(value: unknown): string {
    try {
      if (value instanceof Error) return value.name === "Error" ? value.message : String(value);
      // eslint-disable-next-line @typescript-eslint/no-base-to-string -- the rule cannot narrow `unknown` to what is no object
      return typeof value === "object" ? stringify(value) : String(value);
    } catch {
      return "[a value that has no JSON form]";
    }
  }

  // One character more than fits, so that the thread sees that it must mark the cut.
  const clip = (text: string): string => text.slice(0, settings.logLineLength + 1);

  function describe(error: unknown): Thrown {
    const stack: unknown = error instanceof Error ? error.stack : "";
    return { message: clip(show(error)), stack: typeof stack === "string" ? clip(stack) : "" };
  }

  return {
    call,
    describe,
    waiting: new Map(),
    log: (level, values) => void call({ type: "log", level, text: clip(values.map(show).join(" ")) }),
    fail: (error) => void call({ type: "failed", thrown: describe(error) }),
  };
}
