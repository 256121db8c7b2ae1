import type { Json } from "@/server/core/json";
import type { StepKind } from "@/server/core/runs/steps";
import type { GuestSettings, Host, Link, ReleaseKind, ScriptBody } from "./bridge";

interface Entries {
  start: (body: ScriptBody, style: ReleaseKind, argsJson: string | undefined) => void;
  release: (ticket: number, kind: ReleaseKind, payload: unknown) => void;
}

/** The dialect's globals. They hold only control flow: the thread decides whether a call is valid. */
export function createDialect(host: Host, settings: GuestSettings, link: Link): Entries {
  const { call, waiting, describe, mark, log, fail } = link;
  const { parse, stringify } = JSON;
  const OPTIONS =
    "label phase schema model agentType agent effort isolation worktree id forkFrom idleTimeoutMs timeoutMs maxTurns";

  function toJson(value: unknown, what: string): string | undefined {
    try {
      return stringify(value);
    } catch (error) {
      if (error instanceof Error) {
        error.message = `${what} cannot be converted to JSON (${error.message}). Use plain data, with no cycle and no BigInt.`;
      }
      throw error;
    }
  }

  /** Whatever else a script passes as `cache` is ignored, even a value that has no JSON form. */
  function cacheOf(given: unknown): unknown {
    try {
      const cache: unknown = Reflect.get(Object(given), "cache");
      if (cache === false || cache === undefined) return cache;
      return parse(stringify({ files: Reflect.get(Object(cache), "files") as unknown }));
    } catch {
      return undefined;
    }
  }

  async function agent(scope: number, prompt: unknown, given: unknown): Promise<unknown> {
    const entries = OPTIONS.split(" ").map((name) => [name, Reflect.get(Object(given), name) as unknown]);
    entries.push(["cache", cacheOf(given)]);
    const options = parse(toJson(Object.fromEntries(entries), "An option of agent()") ?? "") as Record<
      string,
      Json
    >;
    const ticket = call({
      type: "agent",
      scope,
      prompt: typeof prompt === "string" ? prompt : null,
      options,
    });
    // The waiting frame would keep a queued prompt in memory.
    prompt = undefined;
    const answerJson = await new Promise((resolve) =>
      waiting.set(Number(ticket), (_, json) => resolve(json)),
    );
    return parse(String(answerJson));
  }

  const STEP_OPTIONS = {
    shell: ["label", "phase", "worktree", "timeoutMs"],
    glob: ["label", "phase"],
    ask: ["label", "phase", "choices", "schema", "default", "timeoutMs"],
  };

  async function step(kind: StepKind, scope: number, subject: unknown, given: unknown): Promise<unknown> {
    // Made now, while the caller's line is still on the stack.
    const failure = new Error();
    const entries = STEP_OPTIONS[kind].map((name) => [name, Reflect.get(Object(given), name) as unknown]);
    const json = toJson(
      { subject, options: Object.fromEntries(entries) as unknown },
      `An argument of ${kind}()`,
    );
    const values = parse(json ?? "") as { subject: Json; options: Record<string, Json> };
    const ticket = Number(call({ type: "step", kind, scope, ...values }));
    const [outcome, payload] = await new Promise<[ReleaseKind, unknown]>((resolve) =>
      waiting.set(ticket, (...release) => resolve(release)),
    );
    const value: unknown = parse(String(payload));
    if (outcome === "error") throw Object.assign(failure, { message: value });
    return value;
  }

  function listOf(value: unknown, name: string, example: string): unknown[] {
    if (!Array.isArray(value)) throw new TypeError(`${name}() needs an array, as in ${example}.`);
    if (value.length > settings.entries) {
      throw new RangeError(
        `${name}() got ${value.length} entries, over the limit of ${settings.entries}. Work in batches.`,
      );
    }
    return Array.from(value as unknown[]);
  }

  async function orNull(what: string, work: () => unknown): Promise<unknown> {
    try {
      return await work();
    } catch (error) {
      return call({ type: "dropped", what, thrown: describe(error) });
    }
  }

  async function parallel(tasks: unknown): Promise<unknown[]> {
    const run = (task: unknown, index: number): Promise<unknown> =>
      orNull(`parallel() task ${index + 1}`, () =>
        typeof task === "function" ? (task as () => unknown)() : task,
      );
    return Promise.all(listOf(tasks, "parallel", "parallel([() => agent(…), () => agent(…)])").map(run));
  }

  async function pipeline(style: ReleaseKind, items: unknown, stages: unknown[]): Promise<unknown[]> {
    const list = listOf(items, "pipeline", "pipeline(files, (file) => agent(…))");
    const wrong = stages.findIndex((stage) => typeof stage !== "function");
    if (wrong >= 0) throw new TypeError(`pipeline() stage ${wrong + 1} is not a function.`);

    async function advance(item: unknown, index: number): Promise<unknown> {
      let value = item;
      for (const [position, stage] of stages.entries()) {
        value = await (stage as (...values: unknown[]) => unknown)(value, item, index);
        if (value === null || (value === undefined && style === "openchamber")) {
          log("info", [
            `pipeline() item ${index + 1} ended at stage ${position + 1}, which gave ${String(value)}.`,
          ]);
          return null;
        }
      }
      return value;
    }
    return Promise.all(
      list.map((item, index) => orNull(`pipeline() item ${index + 1}`, () => advance(item, index))),
    );
  }

  async function workflow(scope: number, ref: unknown, args: unknown): Promise<unknown> {
    // Made now, while the caller's line is still on the stack.
    const failure = new Error();
    const argsJson = toJson(args, "The args of workflow()");
    const ticket = Number(call({ type: "child", scope, ref: ref as Json, caller: describe(failure) }));
    const [kind, payload] = await new Promise<[ReleaseKind, unknown]>((resolve) =>
      waiting.set(ticket, (...release) => resolve(release)),
    );
    if (kind === "error") throw Object.assign(failure, { message: parse(String(payload)) as string });
    try {
      const result = await (payload as ScriptBody)(createGlobals(ticket, kind, argsJson), mark)();
      return parse(toJson(result, "Its result") ?? "null");
    } catch (error) {
      const message = call({ type: "child-failed", scope: ticket, thrown: describe(error) });
      throw Object.assign(failure, { message });
    }
  }

  const spent = (): number => Number(call({ type: "spent" }));
  const total = settings.tokenBudget;
  const remaining = (): number => (total === null ? Infinity : Math.max(0, total - spent()));
  const budget = Object.freeze({ total, spent, remaining });

  function createGlobals(scope: number, style: ReleaseKind, argsJson: string | undefined): object {
    const noArgs = style === "openchamber" ? {} : undefined;
    return {
      agent: (prompt: unknown, options: unknown) => agent(scope, prompt, options),
      parallel,
      pipeline: (items: unknown, ...stages: unknown[]) => pipeline(style, items, stages),
      phase: (title: unknown) => void call({ type: "phase", scope, title: describe(title ?? "").message }),
      log: (...values: unknown[]) => log("info", values),
      args: argsJson === undefined ? noArgs : (parse(argsJson) as unknown),
      budget,
      workflow: (ref: unknown, args: unknown) => workflow(scope, ref, args),
      shell: (command: unknown, options: unknown) => step("shell", scope, command, options),
      glob: (patterns: unknown, options: unknown) => step("glob", scope, patterns, options),
      ask: (question: unknown, options: unknown) => step("ask", scope, question, options),
    };
  }

  async function run(body: ScriptBody, globals: object): Promise<void> {
    try {
      Object.assign(globalThis, globals);
      const result = await body(globals, mark)();
      call({ type: "returning", place: link.resultPlace() });
      host.finish(toJson(result, "The script's result") ?? "null");
    } catch (error) {
      fail(error);
    }
  }

  return {
    start: (body, style, argsJson) => void run(body, createGlobals(0, style, argsJson)),
    release(ticket, kind, payload) {
      const resume = waiting.get(ticket);
      waiting.delete(ticket);
      resume?.(kind, payload);
    },
  };
}
