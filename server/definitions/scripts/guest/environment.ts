import type { LogLevel } from "@/server/core/runs/script-protocol";
import type { Link } from "./bridge";

/** Takes away what would differ between attempts, and adds the console and timers. */
export function installEnvironment({ call, waiting, log, fail }: Link): void {
  const ban = (name: string) => (): never => {
    throw new Error(
      `${name} is not available in a workflow script, since a resumed run must repeat the same prompts. Pass the value in args.`,
    );
  };
  Math.random = ban("Math.random()");
  Date.now = ban("Date.now()");
  const RepeatableDate = new Proxy(Date, {
    apply: ban("Date()"),
    construct: (target, values, newTarget): object =>
      values.length === 0 ? ban("new Date()")() : (Reflect.construct(target, values, newTarget) as object),
  });
  Date.prototype.constructor = RepeatableDate;

  function setTimeout(callback: unknown, delayMs?: unknown, ...values: unknown[]): number {
    if (typeof callback !== "function") throw new TypeError("setTimeout() needs a function.");
    const ticket = call({ type: "timer", delayMs: Math.min(Math.max(Number(delayMs) || 0, 0), 2 ** 31 - 1) });
    waiting.set(Number(ticket), () => {
      try {
        Reflect.apply(callback, undefined, values);
      } catch (error) {
        fail(error);
      }
    });
    return Number(ticket);
  }

  function clearTimeout(ticket: unknown): void {
    if (typeof ticket === "number" && call({ type: "clear-timer", ticket })) waiting.delete(ticket);
  }

  const at =
    (level: LogLevel) =>
    (...values: unknown[]) =>
      log(level, values);
  const named: Record<string | symbol, unknown> = { warn: at("warning"), error: at("error") };
  const console = new Proxy(named, { get: (methods, name) => methods[name] ?? at("info") });

  Object.assign(globalThis, { Date: RepeatableDate, setTimeout, clearTimeout, console });
}
