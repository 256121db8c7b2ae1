import { useSyncExternalStore } from "react";
import type { ZodType } from "zod";

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

/**
 * State that the browser's tab keeps, so that it survives a reload and a visit to another page.
 * `blank` stands in for what is missing or no longer fits the schema. It must be the same object in each render.
 */
export function useKept<Value>(
  key: string,
  schema: ZodType<Value>,
  blank: Value,
): [Value, (change: (before: Value) => Value) => void] {
  function read(): Value {
    if (!values.has(key)) values.set(key, schema.safeParse(load(key)).data ?? blank);
    return values.get(key) as Value;
  }
  function update(change: (before: Value) => Value): void {
    const value = change(read());
    values.set(key, value);
    store(key, value === blank ? null : JSON.stringify(value));
    for (const listener of listeners) listener();
  }
  return [useSyncExternalStore(subscribe, read, () => blank), update];
}

/** Whoever signs in next in this tab must not find another person's drafts. */
export function forgetKept(): void {
  values.clear();
  withStorage((storage) => storage.clear());
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

function load(key: string): unknown {
  return withStorage((storage): unknown => JSON.parse(storage.getItem(key) ?? "null"));
}

function store(key: string, json: string | null): void {
  withStorage((storage) => {
    // Should the new value not fit, an older one must not come back in its place.
    storage.removeItem(key);
    if (json !== null) storage.setItem(key, json);
  });
}

/** With storage full or turned off, a value still lasts as long as the page. */
function withStorage(access: (storage: Storage) => unknown): unknown {
  try {
    return access(sessionStorage);
  } catch {
    return null;
  }
}
