/**
 * tRPC encodes an event anew for each viewer, through a `TextEncoderStream` that on Node 20 copies one character at
 * a time. So it is given a mark to send, and the response gets the event's bytes, made once, in the mark's place.
 */
const MARK = "shared event";
const MARK_LINE = lineOf(MARK);

const lines = new WeakMap<object, Buffer>();

/** Those of one response. */
export class SharedEvents {
  private readonly unsent: Buffer[] = [];

  /** Yield the result in place of the event, which must not change afterwards. */
  markFor<Event extends object>(event: Event): Event {
    const line = lines.get(event) ?? lineOf(event);
    lines.set(event, line);
    this.unsent.push(line);
    return MARK as unknown as Event;
  }

  fillIn(response: Response): Response {
    if (response.headers.get("content-type") !== "text/event-stream") return response;
    // tRPC writes each line as a chunk of its own.
    const filling = new TransformStream<Uint8Array, Uint8Array>({
      transform: (line, output) => output.enqueue(MARK_LINE.equals(line) ? this.unsent.shift() : line),
    });
    return new Response(response.body?.pipeThrough(filling), response);
  }
}

function lineOf(data: unknown): Buffer {
  return Buffer.from(`data: ${JSON.stringify(data)}\n`);
}
