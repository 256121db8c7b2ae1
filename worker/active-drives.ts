import { setMaxListeners } from "node:events";
import type { Platform } from "@/server/platform/platform";
import { Admission } from "./admission";
import { driveJob, type DriveResult } from "./drivers/drive-job";

/** How long a leaving worker waits for model calls and commands. Process managers usually allow 30 seconds. */
const DRAIN_GRACE_MS = 20_000;

/** The drives that one worker has under way, so that it can hand them all back when it leaves. */
export class ActiveDrives {
  private readonly drives = new Map<string, Promise<unknown>>();
  private readonly draining = new AbortController();
  private readonly halting = new AbortController();
  private readonly admission: Admission;

  constructor(
    private readonly platform: Platform,
    private readonly sliceMs: number | null,
  ) {
    setMaxListeners(0, this.draining.signal, this.halting.signal);
    this.admission = new Admission(platform, this.leaving);
  }

  get leaving(): AbortSignal {
    return this.draining.signal;
  }

  async drive(id: string): Promise<DriveResult> {
    if (this.drives.has(id) || this.leaving.aborted) return "busy";
    const slice = {
      durationMs: this.sliceMs,
      drain: this.leaving,
      halt: this.halting.signal,
      isForeground: false,
    };
    const result = this.admission
      .run(async () => (this.leaving.aborted ? "busy" : driveJob(this.platform, id, slice)))
      .finally(() => this.drives.delete(id));
    this.drives.set(id, result);
    return result;
  }

  async drain(): Promise<void> {
    this.draining.abort();
    const impatience = setTimeout(() => this.halting.abort(), DRAIN_GRACE_MS);
    await Promise.allSettled(this.drives.values());
    clearTimeout(impatience);
  }
}
