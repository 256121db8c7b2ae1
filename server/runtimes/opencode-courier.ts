import fs from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { asSessionRef } from "@/server/core/sessions/outside-session";
import type { Variables } from "@/server/platform/environment";
import type { DueReport } from "@/server/sessions/outside-reports";
import { callOpenCode, type OpenCodeAddress } from "./opencode-api";

const POLL_MS = 2000;
/** The wait before another try for a session that did not take its report. It may be on another machine. */
const RETRY_MS = 30_000;
const PROBE_TIMEOUT_MS = 10_000;

const addressSchema = z.object({ url: z.url({ protocol: /^https?$/ }), password: z.string().optional() });

/** Muster's procedures, on this machine's database or on a server. */
export interface ReportSource {
  dueReports(): Promise<DueReport[]>;
  dueReport(input: { id: string }): Promise<string | null>;
  confirmReport(input: { id: string }): Promise<unknown>;
}

/**
 * Posts reports into the sessions of the OpenCode that started this `muster mcp`. So OpenCode's password stays on
 * the person's machine, and a Muster server calls no address that a client gave it.
 */
export class OpenCodeCourier {
  isStarted = false;
  private readonly retryAtMs = new Map<string, number>();

  constructor(
    private readonly variables: Variables,
    private readonly source: ReportSource,
    private readonly leaving: AbortSignal,
  ) {}

  /** Reports may have come while OpenCode was closed, so this does not wait for a first call. */
  greet(clientName: unknown): void {
    if (typeof clientName === "string" && /opencode/i.test(clientName)) this.start();
  }

  /** The session that made a call, if reports can be posted into it. */
  async findCaller(meta: Record<string, unknown> | undefined): Promise<string | undefined> {
    const ref = asSessionRef(meta?.["ai.opencode/sessionID"]);
    if (ref === undefined || !(await this.reaches(ref))) return undefined;
    this.start();
    return ref;
  }

  private start(): void {
    if (!this.isStarted) void this.makeRounds();
    this.isStarted = true;
  }

  private async makeRounds(): Promise<void> {
    while (!this.leaving.aborted) {
      // Whatever fails stays due, so a server that is away only delays it.
      for (const report of await this.source.dueReports().catch(() => [])) {
        if (Date.now() < (this.retryAtMs.get(report.ref) ?? 0)) continue;
        await this.post(report).catch(() => this.retryAtMs.set(report.ref, Date.now() + RETRY_MS));
      }
      await sleep(POLL_MS, undefined, { signal: this.leaving }).catch(() => undefined);
    }
  }

  /** OpenCode takes a message's id once, so neither a crash before the confirmation nor a second courier repeats it. */
  private async post({ id, ref, wakes }: DueReport): Promise<void> {
    const address = await this.findAddress();
    const text = await this.source.dueReport({ id });
    if (text === null) return;
    const message = {
      id: `msg_${id}`,
      text,
      description: "Report from Muster",
      // A queued message starts a turn of its own when the next one ends. A steering one joins that turn.
      delivery: wakes ? "queue" : "steer",
      resume: wakes,
    };
    await callOpenCode(address, `POST /session/${ref}/synthetic`, message);
    await this.source.confirmReport({ id });
  }

  private async reaches(ref: string): Promise<boolean> {
    try {
      await callOpenCode(await this.findAddress(), `GET /session/${ref}`, undefined, PROBE_TIMEOUT_MS);
      return true;
    } catch {
      return false;
    }
  }

  /** OpenCode's background service says where it listens. A server that a person starts has to be named. */
  private async findAddress(): Promise<OpenCodeAddress> {
    const { MUSTER_OPENCODE_URL: url, XDG_STATE_HOME, HOME = os.homedir(), ...more } = this.variables;
    if (url)
      return addressSchema.parse({ url, password: more.OPENCODE_PASSWORD ?? more.OPENCODE_SERVER_PASSWORD });
    const file = path.join(XDG_STATE_HOME || path.join(HOME, ".local", "state"), "opencode", "service.json");
    return addressSchema.parse(JSON.parse(await fs.readFile(file, "utf8")));
  }
}
