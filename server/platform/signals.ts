import { EventEmitter } from "node:events";

/**
 * Tells pollers in this process to look at the database sooner. Nothing may depend on a signal arriving:
 * other processes send none.
 */
export class Signals {
  private readonly emitter = new EventEmitter().setMaxListeners(0);

  send(topic: string): void {
    this.emitter.emit(topic);
  }

  /** Resolves at the next signal on `topic`, after `timeoutMs`, or on abort, whichever comes first. */
  wait(topic: string, timeoutMs: number, abort?: AbortSignal): Promise<void> {
    if (abort?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.emitter.off(topic, finish);
        abort?.removeEventListener("abort", finish);
        resolve();
      };
      const timer = setTimeout(finish, timeoutMs);
      this.emitter.on(topic, finish);
      abort?.addEventListener("abort", finish);
    });
  }
}
