import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import http from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import { z } from "zod";
import { errorMessage } from "@/server/core/errors";
import type { Variables } from "@/server/platform/environment";
import { authorization, type OpenCodeAddress } from "@/server/runtimes/opencode-api";
import { defer } from "@/worker/agents/outside/deferred";
import { parseKnown } from "@/worker/agents/outside/known-shapes";
import { type Program, startProgram } from "@/worker/agents/outside/program";
import type { ProgramAgent } from "@/worker/agents/outside/program-agent";
import { sessionEventSchema } from "./opencode-events";

const SHUTDOWN_MS = 2000;
/** Long enough for a script to start its next agent. */
const LINGER_MS = 1500;
/** OpenCode offers new tools once its MCP servers have not changed for 100 ms, and does not say when. */
const SETTLE_MS = 300;

const readySchema = z.object({ url: z.url() });

const servers = new Map<string, OpenCodeServer>();

/** It takes seconds to start and 300 MB, so a job's agents share one while their folder and model are the same. */
export function joinServer(agent: ProgramAgent, variables: Variables): OpenCodeServer {
  const { directory, jobId } = agent.host.job.workspace;
  const key = JSON.stringify([agent.file, jobId, directory, variables]);
  const server = servers.get(key) ?? new OpenCodeServer(key, agent, variables);
  servers.set(key, server);
  server.join();
  return server;
}

export class OpenCodeServer {
  /** Emits each event under the id of its session. */
  readonly sessions = new EventEmitter();
  /** Resolves once events are being received. */
  readonly address: Promise<OpenCodeAddress>;
  /** Resolves, with the cause, when the server or its events have ended. */
  readonly lost = defer<string>();
  private readonly program: Promise<Program>;
  private readonly changes: (() => Promise<unknown>)[] = [];
  private batch: Promise<PromiseSettledResult<unknown>[]> = Promise.resolve([]);
  private users = 0;
  private linger: NodeJS.Timeout | undefined;

  constructor(
    private readonly key: string,
    { file, platform, host }: ProgramAgent,
    variables: Variables,
  ) {
    const password = randomUUID();
    const { directory, jobId } = host.job.workspace;
    this.program = startProgram(platform.env, {
      argv: [file, "serve", "--stdio", "--hostname", "127.0.0.1", "--port", "0"],
      variables: { ...variables, OPENCODE_PASSWORD: password, OPENCODE_SERVER_PASSWORD: password },
      directory,
      jobId,
    });
    this.address = this.connect(password);
    this.address.catch((error: unknown) => this.lost.resolve(errorMessage(error)));
    void this.lost.promise.then(() => this.end());
  }

  join(): void {
    this.users++;
    clearTimeout(this.linger);
  }

  /** Adds or removes an MCP server. Changes go in batches, so that a stream of them cannot put off the settling. */
  async changeTools(change: () => Promise<unknown>): Promise<void> {
    const place = this.changes.push(change) - 1;
    if (place === 0) this.batch = this.batch.then(() => this.applyChanges());
    const result = (await this.batch)[place];
    if (result?.status === "rejected") throw result.reason;
  }

  /** The last to leave ends it: at once, unless another agent is likely to follow. */
  async leave({ expectsMore }: { expectsMore: boolean }): Promise<void> {
    if (--this.users > 0) return;
    if (expectsMore) this.linger = setTimeout(() => void this.end(), LINGER_MS);
    else await this.end();
  }

  private async applyChanges(): Promise<PromiseSettledResult<unknown>[]> {
    const results = await Promise.allSettled(this.changes.splice(0).map((change) => change()));
    await sleep(SETTLE_MS);
    return results;
  }

  private async end(): Promise<void> {
    if (servers.get(this.key) === this) servers.delete(this.key);
    await this.program.then((program) => program.end(SHUTDOWN_MS)).catch(() => undefined);
  }

  private async connect(password: string): Promise<OpenCodeAddress> {
    const program = await this.program;
    void program.exited.then(this.lost.resolve);
    const ready = defer<{ url: string }>();
    program.onLine((line) => {
      const said = parseKnown(readySchema, line);
      if (said) ready.resolve(said);
    });
    const started = await Promise.race([ready.promise, program.exited]);
    if (typeof started === "string") throw new Error(started);
    const address = { ...started, password };
    await this.follow(address);
    return address;
  }

  private async follow(address: OpenCodeAddress): Promise<void> {
    const request = http.get(new URL("/api/event", address.url), {
      headers: authorization(address),
      agent: false,
    });
    const [response] = (await once(request, "response")) as [http.IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`Its events answered with HTTP ${response.statusCode}.`);
    // Events that were missed are not sent again, so nothing can go on after a break.
    const broke = (): void => this.lost.resolve("Its server stopped sending events.");
    request.on("error", broke);
    const parser = createParser({
      onEvent: ({ data }) => {
        const event = parseKnown(sessionEventSchema, data);
        if (event) this.sessions.emit(event.data.sessionID, event);
      },
    });
    response.on("error", broke).on("close", broke);
    response.setEncoding("utf8").on("data", (text: string) => parser.feed(text));
    await once(response, "data");
  }
}
