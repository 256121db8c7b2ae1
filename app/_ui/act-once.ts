import type { SyntheticEvent } from "react";

const justUsed = new WeakSet<EventTarget>();

/** Drops an event that follows another on the same button or form, before the page could show that it is busy. */
export function actOnce(event: SyntheticEvent, act: () => void): void {
  const target = event.currentTarget;
  if (justUsed.has(target)) return event.preventDefault();
  justUsed.add(target);
  try {
    act();
  } finally {
    // TanStack Query announces a pending mutation in a timer, and this one fires after it.
    setTimeout(() => justUsed.delete(target));
  }
}
