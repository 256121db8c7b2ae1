import type { CustomRule } from "@/server/core/categories/category";
import type { Lease } from "@/server/jobs/lease";
import type { ModelCatalog } from "@/server/models/catalog";
import type { Platform } from "@/server/platform/platform";
import type { RunRow } from "@/server/runs/find-run";
import type { RunSettings } from "@/server/runs/run-settings";
import type { SpendAccount } from "@/server/spend/spend-account";
import type { Journal } from "./journal";
import type { NamedWorktrees } from "./named-worktrees";
import type { ReleaseQueue } from "./release-queue";
import type { RunLog } from "./run-log";
import type { RunTrace } from "./traces/run-trace";

/** What the parts of one drive share. */
export interface DriveState {
  platform: Platform;
  lease: Lease;
  /** As it was when the drive began. `journal.progress` has the current figures. */
  run: RunRow;
  settings: RunSettings;
  account: SpendAccount;
  /** The project's files on this machine. */
  directory: string;
  /** Where profiles, instructions and other workflows are read from. With a ref, that is never `directory`. */
  definitions: string;
  models: ModelCatalog;
  categoryRules: CustomRule[];
  /** Null while traces are off. */
  trace: RunTrace | null;
  journal: Journal;
  log: RunLog;
  releases: ReleaseQueue;
  worktrees: NamedWorktrees;
  /** Makes the drive look again at what it can do next. */
  notify: () => void;
  /** Ends the drive with an unexpected error. */
  fail: (error: unknown) => void;
}
