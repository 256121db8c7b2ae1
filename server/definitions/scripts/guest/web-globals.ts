import type { Link } from "./bridge";

/** The two web APIs that scripts reach for: a URL to read, and a deep copy. */
export function installWebGlobals({ call }: Link): void {
  class URL {
    declare readonly href: string;
    readonly searchParams: object;

    constructor(url: unknown, base?: { toString(): string }) {
      const parts = call({ type: "url", url: String(url), base: base?.toString() });
      const { query, ...fields } = parts as { query: [string, string][] };
      const getAll = (name: string): string[] =>
        query.filter(([key]) => key === name).map(([, text]) => text);
      Object.assign(this, fields);
      this.searchParams = {
        getAll,
        get: (name: string) => getAll(name)[0] ?? null,
        has: (name: string) => getAll(name).length > 0,
        [Symbol.iterator]: () => query.values(),
      };
      // A change would not reach the other fields, so it must not pass unnoticed.
      return new Proxy(this, {
        set: () => {
          throw new TypeError(
            "A URL cannot be changed in a workflow script. Build a new one from its parts.",
          );
        },
      });
    }

    toString(): string {
      return this.href;
    }

    toJSON(): string {
      return this.href;
    }
  }

  function clone(value: unknown, copies: Map<unknown, unknown>): unknown {
    if (typeof value === "function") throw new TypeError("structuredClone() cannot copy a function.");
    if (typeof value !== "object" || value === null) return value;
    if (copies.has(value)) return copies.get(value);
    if (value instanceof Date) return new Date(value.getTime());
    if (value instanceof RegExp) return new RegExp(value);
    const copy =
      value instanceof Map ? new Map() : value instanceof Set ? new Set() : Array.isArray(value) ? [] : {};
    copies.set(value, copy);
    if (copy instanceof Map) {
      for (const [key, item] of value as typeof copy) copy.set(clone(key, copies), clone(item, copies));
    } else if (copy instanceof Set) {
      for (const item of value as typeof copy) copy.add(clone(item, copies));
    } else {
      for (const [key, item] of Object.entries(value)) Reflect.set(copy, key, clone(item, copies));
    }
    return copy;
  }

  Object.assign(globalThis, { URL, structuredClone: (value: unknown) => clone(value, new Map()) });
}
