import { z } from "zod";
import { type Deferred, defer } from "@/worker/agents/outside/deferred";
import { parseKnown } from "@/worker/agents/outside/known-shapes";
import type { Program } from "@/worker/agents/outside/program";

const messageSchema = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});
type RpcMessage = z.infer<typeof messageSchema>;

interface Listener {
  onNotification(message: { method: string; params: unknown }): void;
  /** Gives the result, or null for a request that Muster does not support. It must not reject. */
  onRequest(method: string, params: unknown): Promise<object | null>;
}

/** JSON-RPC with `codex app-server`, both ways. */
export class AppServer {
  private readonly pending = new Map<number | string, Deferred<RpcMessage>>();
  private lastId = 0;

  constructor(
    readonly program: Program,
    private readonly listener: Listener,
  ) {
    program.onLine((line) => this.receive(parseKnown(messageSchema, line) ?? {}));
  }

  async request(method: string, params: object): Promise<unknown> {
    const id = ++this.lastId;
    const reply = defer<RpcMessage>();
    this.pending.set(id, reply);
    this.program.write({ id, method, params });
    const answer = await Promise.race([reply.promise, this.program.exited]);
    this.pending.delete(id);
    if (typeof answer === "string") throw new Error(answer);
    if (answer.error) throw new Error(answer.error.message);
    return answer.result;
  }

  private receive(message: RpcMessage): void {
    const { id, method, params } = message;
    if (id === undefined) this.listener.onNotification({ method: method ?? "", params });
    else if (method === undefined) this.pending.get(id)?.resolve(message);
    else {
      const error = { code: -32601, message: "Muster does not support this." };
      void this.listener
        .onRequest(method, params)
        .then((result) => this.program.write(result ? { id, result } : { id, error }));
    }
  }
}
