import { MusterError } from "@/server/core/errors";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { isLocalLink } from "@/server/core/share-view";
import { truncate } from "@/server/core/text/text";
import { kindOf } from "@/server/core/work/work-kind";
import { readRunReport } from "@/server/findings/export-run";
import { runMarkdown } from "@/server/findings/run-markdown";
import { compareMeasurements } from "@/server/measurements/compare-measurements";
import { comparisonMarkdown } from "@/server/measurements/export-measurement";
import { measurementMarkdown } from "@/server/measurements/measurement-markdown";
import { readMeasurement } from "@/server/measurements/read-measurement";
import type { Context } from "@/server/platform/platform";
import { maskerOfMeasurement } from "@/server/shares/shared-measurement";
import { maskerOfRun } from "@/server/shares/masker-of-run";

/** GitHub takes 65,536 characters. Counting bytes is safe however it counts those. */
const LIMITS = { bytes: 64_000, textLength: 500 };
const DIFF_LENGTH = 6000;
const LISTED = 10;
const LINE_LENGTH = 200;
const CASE_LENGTH = 60;

export interface CommentSubject {
  id: string;
  /** For a measurement, the one to compare it with. One that ran in turns with another needs none. */
  beforeId?: string;
  /** The repository's page, under which its files are linked. */
  repositoryUrl?: string;
}

export interface Comment {
  workflow: string;
  text: string;
}

/** A run, a measurement or a comparison as a pull request shows it. That may be public, so it is masked as a share link is. */
export async function writeComment(ctx: Context, subject: CommentSubject): Promise<Comment> {
  const kind = kindOf(subject.id) ?? "run";
  if (kind === "measurement") return ofMeasurement(ctx, subject);
  if (kind === "run" && subject.beforeId === undefined) return ofRun(ctx, subject);
  throw new MusterError(
    "invalid-input",
    "A comment shows a run, a measurement, or two measurements compared.",
  );
}

async function ofRun(ctx: Context, { id, repositoryUrl }: CommentSubject): Promise<Comment> {
  const report = await readRunReport(ctx, id);
  const masker = await maskerOfRun(ctx, id);
  const { run, commit } = report;
  const text = runMarkdown(
    { ...report, run: withPublicLink(run) },
    {
      mask: (given) => masker.text(given),
      limits: LIMITS,
      filesUrl: repositoryUrl && commit ? `${repositoryUrl}/blob/${commit}` : undefined,
    },
  );
  return { workflow: run.workflow, text };
}

async function ofMeasurement(ctx: Context, { id, beforeId }: CommentSubject): Promise<Comment> {
  const measurement = await readMeasurement(ctx, { id });
  const { workflow, rivalId, startedAt } = measurement;
  const masker = await maskerOfMeasurement(ctx, id);
  const baseId = beforeId ?? (startedAt === null ? null : rivalId);
  if (baseId === null)
    return {
      workflow,
      text: measurementMarkdown(withPublicLink(measurement), (given) => masker.text(given)),
    };

  const comparison = await compareMeasurements(ctx, { beforeId: baseId, afterId: id });
  const baseMasker = await maskerOfMeasurement(ctx, baseId);
  const mask = (given: string, length = LINE_LENGTH): string =>
    truncate(masker.text(baseMasker.text(given)), length);
  const list = (lines: string[]): string[] => [
    ...lines.slice(0, LISTED).map((line) => mask(line)),
    ...(lines.length > LISTED ? ["and more"] : []),
  ];
  const side = (each: MeasurementSummary): MeasurementSummary => ({
    ...withPublicLink(each),
    workflow: mask(each.workflow),
  });
  const { before, after, diff, warnings, changedFiles } = comparison;
  const text = comparisonMarkdown({
    ...comparison,
    ...{
      before: side(before),
      after: side(after),
      warnings: list(warnings),
      changedFiles: list(changedFiles),
    },
    cases: comparison.cases.map((each) => ({ ...each, id: mask(each.id, CASE_LENGTH) })),
    diff: diff && mask(diff, DIFF_LENGTH),
  });
  return { workflow, text };
}

/** Nobody who reads a pull request can open a link to the machine that wrote it. */
function withPublicLink<Work extends { url: string }>(work: Work): Work {
  return isLocalLink(work.url) ? { ...work, url: "" } : work;
}
