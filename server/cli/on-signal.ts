import { EXIT } from "./output";

/** npm passes on a Ctrl-C that the terminal has already sent to the whole group. */
const ECHO_MS = 500;

/**
 * Calls `react` at the first of these signals; a later one ends the process. Gives a function that stops listening.
 * The listener must stay in place: signal-exit, which file locks load, kills a process that has no other.
 */
export function onFirstSignal(signals: NodeJS.Signals[], react: () => void): () => void {
  let firstAtMs: number | undefined;
  const hear = (): void => {
    if (firstAtMs === undefined) {
      firstAtMs = Date.now();
      react();
    } else if (Date.now() - firstAtMs > ECHO_MS) process.exit(EXIT.notFinished);
  };
  for (const signal of signals) process.on(signal, hear);
  return () => signals.forEach((signal) => process.off(signal, hear));
}

export function untilAskedToLeave(): Promise<void> {
  return new Promise((resolve) => onFirstSignal(["SIGTERM", "SIGINT"], resolve));
}
