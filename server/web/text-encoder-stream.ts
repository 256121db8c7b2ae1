/**
 * Node 20's `TextEncoderStream` copies its text one character at a time. tRPC sends every event through one,
 * which for a large run with many viewers took a fifth of the process's time.
 */
export class WholeChunkEncoderStream extends TransformStream<string, Uint8Array> {
  readonly encoding = "utf-8";

  constructor() {
    const encoder = new TextEncoder();
    // The first half of a surrogate pair waits for the next chunk.
    let pending = "";
    super({
      transform(chunk, controller) {
        const text = pending + chunk;
        pending = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
        const whole = text.slice(0, text.length - pending.length);
        if (whole) controller.enqueue(encoder.encode(whole));
      },
      flush(controller) {
        if (pending) controller.enqueue(encoder.encode(pending));
      },
    });
  }
}
