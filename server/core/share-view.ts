import type { Finding } from "./findings/finding";
import type { Json } from "./json";
import type { Comparison, Figures, MeasurementSummary, TrialView } from "./measurements/measurement-view";
import type { CallSummary, RunSummary } from "./runs/run-view";
import type { StepSummary } from "./runs/step-view";
import type { ArtifactFile } from "./measurements/artifact-view";

// All that a share link tells whoever has it. Each field is named, so that a new one elsewhere stays private.

export type ShareKind = "run" | "measurement" | "comparison";

export const DEFAULT_SHARE_LIFETIME = "7d";
/** Agents or trials whose texts are on one page. */
export const DETAILS_PER_PAGE = 50;

export interface SharedText {
  value: Json;
  /** Set when it is cut: how many characters the whole has. */
  fullLength: number | null;
}

/** The opt-in texts of one agent or trial, masked. */
export interface SharedDetail {
  /** Counts from 1. */
  number: number;
  texts: { title: string; text: SharedText }[];
  /** A trial's images and text files. */
  artifacts?: ArtifactFile[];
}

interface SharedWork {
  workflow: string;
  /** In Muster's own words: the stored reason can quote a script, a provider or a person. */
  reason: string | null;
  startedAt: string | null;
  endedAt: string | null;
}

export interface SharedRun
  extends SharedWork, Pick<RunSummary, "status" | "dryRun" | "attempt" | "agents" | "usage"> {
  kind: "run";
  description: string;
  phases: string[];
  /** Each `id` is the agent's number. Errors and branches are left out. */
  calls: CallSummary[];
  /** Without their commands, questions, output and answers. */
  steps: StepSummary[];
  details: {
    result: SharedText | null;
    findings: Finding[];
    error: string | null;
    page: SharedDetail[];
  } | null;
}

export type SharedTrial = Pick<
  TrialView,
  "index" | "outcome" | "category" | "durationMs" | "turns" | "costUsd"
>;

export interface SharedFigures
  extends SharedWork, Figures, Pick<MeasurementSummary, "status" | "plannedRuns" | "model"> {}

export interface SharedMeasurement extends SharedFigures {
  kind: "measurement";
  trials: SharedTrial[];
  details: { page: SharedDetail[] } | null;
}

export interface SharedComparison extends Pick<
  Comparison,
  | "verdict"
  | "pValue"
  | "summary"
  | "successRate"
  | "avgTurns"
  | "avgDurationMs"
  | "avgCostUsd"
  | "efficiency"
  | "categories"
  | "warnings"
> {
  kind: "comparison";
  workflow: string;
  before: SharedFigures;
  after: SharedFigures;
  details: { diff: string | null } | null;
}

export type SharedContent = SharedRun | SharedMeasurement | SharedComparison;

export interface SharedPage {
  content: SharedContent;
  /** Changes whenever `content` does. */
  revision: string;
  readAt: string;
  expiresAt: string;
}

/** A live link, as the team sees it. */
export interface ShareLink {
  id: string;
  /** Null for a viewer, and when the link was made under another MUSTER_SECRET. */
  url: string | null;
  kind: ShareKind;
  subjectId: string;
  baseId: string | null;
  workflow: string;
  projectId: string;
  hasDetails: boolean;
  createdBy: string;
  createdAt: string;
  expiresAt: string;
}

/** The first number on the page of details that holds `number`. */
export function detailsPageStart(number: number): number {
  return number - ((number - 1) % DETAILS_PER_PAGE);
}

/** The `item` of a shared page's address. */
export function readItemNumber(text: unknown): number | null {
  return typeof text === "string" && /^[1-9]\d{0,8}$/.test(text) ? Number(text) : null;
}

/** Nobody on another machine can open it. */
export function isLocalLink(url: string): boolean {
  return ["127.0.0.1", "localhost", "[::1]"].includes(new URL(url).hostname);
}
