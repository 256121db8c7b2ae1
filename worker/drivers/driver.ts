import type { Lease } from "@/server/jobs/lease";
import type { Platform } from "@/server/platform/platform";

/** How long one drive may go on. */
export interface Slice {
  /** After this long it starts nothing new, and returns "more" once what it started has finished. */
  durationMs: number | null;
  /** The worker is leaving: stop at the next point where nothing is lost. */
  drain: AbortSignal;
  /** The worker cannot wait any longer: abandon what is in flight, for another worker to repeat. */
  halt: AbortSignal;
  /** A command is waiting for this work, so what the drive creates should be done in this process too. */
  isForeground: boolean;
  /** Tells the job that this one is part of. */
  onProgress?: () => void;
}

/** The job has more to do, but not yet. No worker holds it meanwhile. */
export interface Later {
  delayMs: number;
}

/** Moves one kind of job forward from what the database says. It keeps nothing between drives. */
export interface Driver {
  drive(platform: Platform, lease: Lease, slice: Slice): Promise<"done" | "more" | Later>;
  /** Ends the job's subject as failed, after drives in a row have thrown or killed their workers. */
  giveUp(platform: Platform, lease: Lease, message: string): Promise<void>;
}
