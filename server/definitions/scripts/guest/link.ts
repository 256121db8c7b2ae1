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

  const thrownAt = new Map<unknown, string>();
  let resultPlace = "";

  function mark(place: string, isResult: boolean, value: unknown): unknown {
    if (isResult) resultPlace = place;
    else {
      // Whatever was thrown long ago has been caught, and must not stay in memory.
      if (thrownAt.size >= 1000) thrownAt.delete(thrownAt.keys().next().value);
      thrownAt.set(value, place);
    }
    return value;
  }

  function describe(error: unknown): Thrown {
    const stack: unknown = error instanceof Error ? error.stack : "";
    const places = [typeof stack === "string" ? clip(stack) : "", thrownAt.get(error) ?? ""];
    return { message: clip(show(error)), stack: places.join("\n") };
  }

  return {
    call,
    describe,
    mark,
    resultPlace: () => resultPlace,
    waiting: new Map(),
    log: (level, values) => void call({ type: "log", level, text: clip(values.map(show).join(" ")) }),
    fail: (error) => void call({ type: "failed", thrown: describe(error) }),
  };
}
