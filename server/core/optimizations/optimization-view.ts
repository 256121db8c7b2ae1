import { z } from "zod";
import type { Access } from "@/server/core/agents/access";
import type { Category } from "@/server/core/categories/category";
import type {
  MeasurementPlan,
  MeasurementStatus,
  MeasurementSummary,
} from "@/server/core/measurements/measurement-view";
import type { OptimizationOptions } from "./optimization-options";
import type { OptimizationOutcome } from "./optimization-rules";
import type { Verdict } from "@/server/core/statistics/verdicts";
import { storedObject } from "@/server/core/stored";
import type { SearchSpace } from "@/server/core/tuning/search-history";
import type { SearchView } from "@/server/core/tuning/search-view";

// What the CLI, the API and the pages are told about optimizations. Times are ISO 8601 text.

/** `failed` means that it could not go on, as when a Setup Command fails. A missed target leaves it `completed`. */
export type OptimizationStatus = MeasurementStatus;

export interface RoundView {
  number: number;
  /** Null when the aim is a lower cost, turns or duration. */
  category: Category | null;
  /** Null until the round is decided. */
  verdict: Verdict | null;
  kept: boolean;
  reason: string | null;
  /** Why its change was not tested. */
  rejection: string | null;
  /** Why its trials may flatter it. */
  caution: string | null;
  /** Who took its fix back, after the trials had kept it. */
  rejectedBy: string | null;
  /** The most frequent failure that the fixer was shown. */
  pattern: string | null;
  /** This and `fix` are the fixer's own words. */
  cause: string | null;
  fix: string | null;
  fixerRunId: string | null;
  /** Holds its change, whether or not that was kept. */
  branch: string | null;
  before: MeasurementSummary | null;
  after: MeasurementSummary | null;
}

/** Something that was tried without a fixer. */
export const remedySchema = storedObject({ text: z.string(), runId: z.string().nullable() });
export type Remedy = z.infer<typeof remedySchema>;

export interface OptimizationSummary {
  id: string;
  url: string;
  workflow: string;
  status: OptimizationStatus;
  /** Null until it has ended, and for a declined plan. */
  outcome: OptimizationOutcome | null;
  reason: string | null;
  /** What it is doing now. */
  activity: string | null;
  /** Rises with every change but a trial's. */
  revision: number;
  branch: string | null;
  /** The cheapest models that a search confirmed. */
  phaseModels: Record<string, string> | null;
  /** Those are the workflow's default models now. */
  isDefault: boolean;
  /** With `quick`, nothing that it kept or observed has been tested for chance. */
  unproven: boolean;
  options: OptimizationOptions;
  /** The IDs of the cases that prove its fixes, and that no fixer sees. */
  heldOut: string[];
  projectId: string;
  sessionId: string | null;
  proposedBy: string;
  decidedBy: string | null;
  adoptedBy: string | null;
  createdAt: string;
  startedAt: string | null;
  endedAt: string | null;
  adoptedAt: string | null;
}

export interface OptimizationDetail extends OptimizationSummary {
  /** How many have ended, on all sides. */
  trials: number;
  mostTrials: number;
  rounds: RoundView[];
  remedies: Remedy[];
  /** `spentUsd` counts known costs only. */
  caps: { maxCostUsd: number | null; spentUsd: number };
  baseline: MeasurementSummary;
  /** The best version's latest trials, once a fix or a remedy has changed things since the baseline. Null after a rejection. */
  latest: MeasurementSummary | null;
  /** Null unless it searches for models. */
  search: SearchView | null;
  /** Why the proof of its `phaseModels` may no longer hold. */
  stale: string | null;
  /** Set while it should be working and no worker has it. */
  missingWorker: string | null;
}

export interface OptimizationPlan extends MeasurementPlan {
  search: SearchSpace | null;
  /** Null when it only measures the baseline, or searches for models. */
  fixer: { model: string | null; access: Access } | null;
  phaseModels: Record<string, string>;
  /** The Rebuild and recovery commands. */
  commands: { title: string; text: string }[];
  /** The files that a fix may not change. */
  protectedFiles: string[];
  /** The ignored files that its worktrees get. */
  copiedFiles: string[];
}

/** A failure that a kept fix repaired. */
export interface CatalogEntry extends Pick<RoundView, "pattern" | "cause" | "fix" | "caution"> {
  category: Category;
  optimizationId: string;
  round: number;
  unproven: boolean;
  at: string;
}
