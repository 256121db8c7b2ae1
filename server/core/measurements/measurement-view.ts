import { z } from "zod";
import type { Access } from "@/server/core/agents/access";
import { CATEGORIES, type Category } from "@/server/core/categories/category";
import type { RoadmapEntry } from "@/server/core/categories/roadmap";
import type { Json } from "@/server/core/json";
import type { Agreement, Grade } from "./grades";
import type { TrialOptions } from "./measurement-options";
import type { RuntimeName, WorktreeSetup } from "@/server/core/project-settings";
import type { PinnedRef } from "@/server/core/runs/pinned-ref";
import type { ComparedCommits } from "./compared-commits";
import type { RunStatus } from "@/server/core/runs/run-status";
import type { Interval } from "@/server/core/statistics/rates";
import type { Verdict } from "@/server/core/statistics/verdicts";
import { storedObject } from "@/server/core/stored";
import type { ArtifactFile } from "./artifact-view";

// What the CLI, the API and the pages are told about measurements. Times are ISO 8601 text, and null is unknown.

/** `failed` means that it could not measure, as when its Setup Command fails. Failed trials leave it `completed`. */
export const MEASUREMENT_STATUSES = [
  "awaiting-approval",
  "declined",
  "running",
  "stopping",
  "stopped",
  "failed",
  "completed",
] as const satisfies RunStatus[];
export type MeasurementStatus = (typeof MEASUREMENT_STATUSES)[number];
export const STOP_CAUSES = ["person", "cost-cap", "daily-cap", "monthly-cap"] as const;
export type StopCause = (typeof STOP_CAUSES)[number];
export type TrialOutcome = "passed" | "failed" | "unverified";
export type Verification = "confirmed" | "refuted" | "error" | "skipped";
export const OUTCOMES: Record<Verification, TrialOutcome> = {
  confirmed: "passed",
  refuted: "failed",
  error: "unverified",
  skipped: "failed",
};
/** `tool` is a built-in rule that matched what an agent's tool reported. */
export type CategorySource =
  "event" | "cause" | "custom-rule" | "built-in-rule" | "tool" | "model" | "person" | "import";

export interface TrialView {
  index: number;
  fixture: string | null;
  /** This, `verification` and `outcome` are null until they are known. */
  task: "completed" | "failed" | null;
  verification: Verification | null;
  outcome: TrialOutcome | null;
  /** The share of its criteria that held: 0 when its task failed, and null while it is unverified. */
  score: number | null;
  /** Empty unless its task completed and has criteria. */
  grades: Grade[];
  category: Category | null;
  /** Why it did not pass. */
  reason: string | null;
  evidence: string | null;
  detail: string | null;
  decidedBy: CategorySource | null;
  correctedBy: string | null;
  /** The built-in rules gave its category on weak signs or none, and no model has been asked. */
  isUnsure: boolean;
  /** Null in an imported measurement. */
  runId: string | null;
  verifyRunId: string | null;
  /** The names of the files that it left in the folder MUSTER_ARTIFACTS, and the same with their sizes. */
  artifacts: string[];
  artifactFiles: ArtifactFile[];
  /** What was left out or erased. */
  artifactsNote: string | null;
  cleanupRunId: string | null;
  /** Why its Cleanup Command failed, which does not change its outcome. */
  cleanupProblem: string | null;
  judgeRunId: string | null;
  durationMs: number | null;
  turns: number | null;
  efficiency: number | null;
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
}

export const figuresSchema = storedObject({
  /** The trials that have ended. */
  runs: z.number(),
  passed: z.number(),
  failed: z.number(),
  unverified: z.number(),
  /** This and its 95% Wilson interval leave unverified trials out. */
  successRate: z.number().nullable(),
  interval: z.tuple([z.number(), z.number()]),
  /** The chance that k runs in a row all pass, for each k that there are enough trials for. */
  passK: z.array(storedObject({ k: z.number(), chance: z.number() })),
  avgScore: z.number().nullable().default(null),
  avgTurns: z.number().nullable(),
  avgDurationMs: z.number().nullable(),
  medianDurationMs: z.number().nullable(),
  avgCostUsd: z.number().nullable(),
  costPerSuccessUsd: z.number().nullable(),
  efficiency: z.number().nullable(),
  categories: z.partialRecord(z.enum(CATEGORIES), z.number()),
});
export type Figures = z.infer<typeof figuresSchema>;

export interface MeasurementSummary extends Figures {
  id: string;
  url: string;
  workflow: string;
  status: MeasurementStatus;
  reason: string | null;
  stoppedFor: StopCause | null;
  plannedRuns: number;
  /** Rises with every change. */
  revision: number;
  projectId: string;
  /** Null when it was imported. */
  versionId: string | null;
  sessionId: string | null;
  scheduleId: string | null;
  parentId: string | null;
  /** Set when it settles a comparison: the measurement of the old version. */
  rivalId: string | null;
  /** The measurements that were proposed with it, itself included. They start, stop and spend together. */
  peerIds: string[];
  /** Its peers are all of the project's workflows and skills. Each ends with a status of its own. */
  isInLibrary: boolean;
  /** It is of a skill's cases, but its trials do without the skill. */
  withoutSkill: boolean;
  /** Its runtime and models in a few words. This, `runtime` and `model` are null when its task runs no agent. */
  variant: string | null;
  runtime: RuntimeName | null;
  model: string | null;
  /** Null when no model has a say in which trials pass. */
  judgeModel: string | null;
  commit: string | null;
  /** Set on each side of a comparison of two commits. */
  ref: PinnedRef | null;
  /** Unverified trials count as not passed. `isMet` is null until it has completed. */
  gate: { minRate: number; isMet: boolean | null } | null;
  /** `spentUsd` includes set-up, verifiers and categorizing, and counts known costs only. */
  caps: { maxCostUsd: number | null; spentUsd: number };
  /** When it was last saved as a baseline. */
  baselineAt: string | null;
  proposedBy: string;
  decidedBy: string | null;
  createdAt: string;
  startedAt: string | null;
  endedAt: string | null;
}

export interface FailureExample {
  /** The trial's index. */
  index: number;
  runId: string | null;
  category: Category;
  evidence: string;
  detail: string | null;
}

export type Roadmap = RoadmapEntry<FailureExample>[];

export interface FixtureTally {
  id: string;
  runs: number;
  passed: number;
}

export interface MeasurementDetail extends MeasurementSummary {
  trials: TrialView[];
  fixtures: FixtureTally[];
  /** How often people agreed with its judge: here, and in all the workflow's measurements with that judge. */
  agreement: Record<"own" | "overall", Agreement> | null;
  roadmap: Roadmap;
  /** Those of `peerIds`, to show side by side. Empty when it was proposed alone. */
  peers: MeasurementSummary[];
  /** The workflow's current baseline, which may be this measurement. */
  baselineId: string | null;
  /** What it and the measurements that share its cap have spent together. Null when none does. */
  jointSpentUsd: number | null;
  setupRunId: string | null;
  /** Set while it should be working and no worker has it. */
  missingWorker: string | null;
}

export interface MeasurementPlan extends TrialOptions {
  /** What one trial runs, then the prerequisites and the other commands. */
  steps: { title: string; kind: "shell" | "http" | "agent" | "script"; text: string }[];
  criteria: string[];
  criteriaNeeded: "all" | "any";
  /** What must hold besides, also where any one of the criteria is enough. */
  otherChecks: string[];
  /** The workflow's file, from the project's root when it lies inside. Null for text that came from none. */
  path: string | null;
  fixtures: number;
  /** When it settles a comparison, both sides' trials at most; it ends as soon as there is a verdict. */
  mostTrials: number;
  /** When there are several, each gets `runs` trials, in turns. Otherwise it is empty. */
  variants: string[];
  /** When all of a project is measured, each gets `runs` trials, one after another, and `steps` is empty. */
  library: { workflow: string; variant: string | null; steps: MeasurementPlan["steps"] }[];
  args?: Json;
  runtime: RuntimeName;
  /** Null when nothing in it calls a model. */
  agents: {
    model: string | null;
    /** The phases that were given a model of their own, by a person or by the script. */
    phases: { title: string; models: string[] }[];
    access: Access;
    perTrial: number;
  } | null;
  /** Set when it compares two commits. */
  commits?: ComparedCommits;
  worktreeSetup: WorktreeSetup;
  timeoutMs: number;
  maxCostUsd: number | null;
  /** From the workflow's last measurement or runs. Null with no history. */
  estimatedCostUsd: number | null;
  needsSecondApprover: boolean;
  /** Why it cannot be approved as it stands. */
  blocker: string | null;
  warnings: string[];
}

export interface Change {
  before: number | null;
  after: number | null;
  delta: number | null;
}

export interface PhaseFigures {
  /** The trials that reached the phase. */
  trials: number;
  /** Those of them in which one of its agents failed. */
  failed: number;
  /** In all of them together. */
  agents: number;
}

export interface PhaseChange {
  phase: string;
  before: PhaseFigures;
  after: PhaseFigures;
}

export interface CaseFigures {
  runs: number;
  passed: number;
  avgScore: number | null;
}

export type CaseExample = Pick<TrialView, "index" | "runId" | "outcome" | "score" | "reason"> & {
  /** Its start and end. Null when it was not kept. */
  output: string | null;
};

/** One fixture's verified trials on both sides. With few trials, a change may well be chance. */
export interface CaseChange {
  id: string;
  change: "better" | "worse" | "same";
  before: CaseFigures;
  after: CaseFigures;
  /** A trial of each side that shows the change. Only the cases that changed most have them. */
  examples: Record<"before" | "after", CaseExample> | null;
}

export interface Comparison {
  /** Once a settlement has completed, this, `pValue` and `summary` are its own. The figures stay those of the two sides. */
  verdict: Verdict;
  /** One-sided, in the direction observed. */
  pValue: number;
  /** The verdict in a sentence. */
  summary: string;
  /** `interval` is that of the delta, for display only. */
  successRate: Change & { interval: Interval | null };
  avgScore: Change;
  avgTurns: Change;
  avgDurationMs: Change;
  avgCostUsd: Change;
  costPerSuccessUsd: Change;
  efficiency: Change;
  categories: { category: Category; before: number; after: number; delta: number }[];
  /** The worse cases, then the better, then the rest. */
  cases: CaseChange[];
  before: MeasurementSummary;
  after: MeasurementSummary;
  /** Of the workflow's text and its script. Empty when they are the same, and null when one is not known. */
  diff: string | null;
  /** The project's files that differ between the two, as far as git can tell. */
  changedFiles: string[];
  /** The phases that differ. Empty unless both sides ran a script. */
  phases: PhaseChange[];
  warnings: string[];
  /** Why fresh trials of both versions cannot be run, or null when they can. */
  cannotSettle: string | null;
  /** The latest attempt to settle it. Compare its `rivalId` with its `id` for the result. */
  settlement: MeasurementSummary | null;
  /** What the two sides alone say, when a settlement has given the verdict. Otherwise null. */
  unsettled: Pick<Comparison, "verdict" | "pValue" | "summary"> | null;
}

export interface TrendPoint extends Pick<
  Figures,
  "runs" | "passed" | "failed" | "unverified" | "successRate" | "interval"
> {
  id: string;
  versionId: string | null;
  /** The workflow's text or the project's files differ from those of the point before. */
  isNewVersion: boolean;
  at: string;
}

/** The latest completed measurement of a workflow on one variant. */
export interface LeaderboardEntry extends MeasurementSummary {
  rank: number;
  /** What ranks it: the interval's lower bound, with unverified trials as not passed. */
  lowerBound: number;
  project: { id: string; slug: string; name: string };
  topFailure: Category | null;
  /** Oldest first, ending with this one. */
  trend: TrendPoint[];
}

export interface WorkflowFile {
  /** Its title, or its folder's name if it cannot be read. */
  name: string;
  /** From the project's root. */
  path: string;
  kind: "shell" | "http" | "agent" | "script" | "skill" | null;
  error: { message: string; line: number | null } | null;
}
