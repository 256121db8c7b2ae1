/** The files that trials left in the folder MUSTER_ARTIFACTS. They are rows, so that every host can serve them. */
import { isUtf8 } from "node:buffer";
import { imageTypeOf } from "@/server/core/agents/images";
import { MusterError } from "@/server/core/errors";
import {
  ARTIFACT_LIMITS,
  type ArtifactFile,
  type TrialArtifacts,
  trialArtifactsSchema,
} from "@/server/core/measurements/artifact-view";
import { fromStored } from "@/server/core/stored";
import { count, truncate } from "@/server/core/text/text";
import { DAY_MS } from "@/server/core/time";
import type { Rows, Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { toProject } from "@/server/projects/project";
import type { RunDraft } from "@/server/runs/propose-run";
import { settingsOf } from "@/server/runs/run-settings";

const TRIALS_ERASED_AT_ONCE = 200;

export interface ArtifactRef {
  measurementId: string;
  index: number;
  name: string;
}

type TrialRow = Pick<Rows.Trial, "measurementId" | "index" | "artifactsJson">;

export function artifactsOf({ artifactsJson }: Pick<TrialRow, "artifactsJson">): TrialArtifacts {
  return artifactsJson === null ? { files: [], note: null } : fromStored(trialArtifactsSchema, artifactsJson);
}

export function listArtifacts(trial: Pick<TrialRow, "artifactsJson">): ArtifactFile[] {
  return artifactsOf(trial).files;
}

/** Gives a run of a trial the trial's folder, or with `isKept` false a copy of it to look at. */
export function withArtifacts(
  draft: RunDraft,
  { measurementId, index }: Omit<ArtifactRef, "name">,
  { isKept }: { isKept: boolean },
): RunDraft {
  const settings = settingsOf(draft.choices);
  const trial = { measurementId, index };
  const own = isKept ? { keptBy: trial, copies: [] } : { keptBy: null, copies: [{ ...trial, folder: "" }] };
  const settingsJson = JSON.stringify({ ...settings, artifacts: { ...settings.artifacts, ...own } });
  return { ...draft, choices: { ...draft.choices, settingsJson } };
}

export function kindOfContent(content: Buffer): ArtifactFile["kind"] {
  if (imageTypeOf(content)) return "image";
  return isUtf8(content) && !content.includes(0) ? "text" : "other";
}

export async function readArtifact(
  db: Tx,
  { measurementId, index, name }: ArtifactRef,
): Promise<Buffer | null> {
  if (`${measurementId}${name}`.includes("\0")) return null;
  const row = await db.artifact.findFirst({
    where: { measurementId, trialIndex: index, name },
    select: { content: true },
  });
  return row && Buffer.from(row.content);
}

export async function findArtifact(db: Tx, ref: ArtifactRef): Promise<Buffer> {
  const content = await readArtifact(db, ref);
  if (content) return content;
  throw new MusterError(
    "not-found",
    `Trial ${ref.index} has no artifact "${truncate(ref.name, 200)}". "muster artifacts" lists those of a measurement.`,
  );
}

/** A trial's artifacts for a prompt. Texts share `maxLength` characters, and any other file has a null text. */
export async function artifactTexts(
  db: Tx,
  trial: TrialRow,
  maxLength: number,
): Promise<(ArtifactFile & { text: string | null })[]> {
  const files = listArtifacts(trial);
  const texts = new Map<string, string>();
  // What a short file does not need goes to the longer ones.
  const shortestFirst = files.filter(({ kind }) => kind === "text").sort((a, b) => a.size - b.size);
  let room = maxLength;
  for (const [position, { name }] of shortestFirst.entries()) {
    const content = await readArtifact(db, { ...trial, name });
    const text = truncate(content?.toString() ?? "", Math.floor(room / (shortestFirst.length - position)));
    room -= text.length;
    texts.set(name, text);
  }
  return files.map((file) => ({ ...file, text: texts.get(file.name) ?? null }));
}

/** An unverified trial keeps its artifacts, which its next verification may need. A backlog takes several calls. */
export async function eraseExpiredArtifacts({ db }: Platform): Promise<void> {
  for (const { id: projectId, settings } of (await db.project.findMany()).map(toProject)) {
    const days = Math.min(ARTIFACT_LIMITS.days, settings.retentionDays ?? Infinity);
    const expired = await db.artifact.groupBy({
      by: ["measurementId", "trialIndex"],
      where: {
        createdAt: { lt: new Date(Date.now() - days * DAY_MS) },
        trial: { outcome: { in: ["passed", "failed"] }, measurement: { projectId } },
      },
      orderBy: [{ measurementId: "asc" }, { trialIndex: "asc" }],
      take: TRIALS_ERASED_AT_ONCE,
    });
    const erased: TrialArtifacts = {
      files: [],
      note: `Its artifacts were erased after ${count(days, "day")}.`,
    };
    for (const { measurementId, trialIndex } of expired) {
      await db.$transaction(async (tx) => {
        await tx.measurement.updateMany({
          where: { id: measurementId },
          data: { revision: { increment: 1 } },
        });
        await tx.trial.updateMany({
          where: { measurementId, index: trialIndex },
          data: { artifactsJson: JSON.stringify(erased) },
        });
        await tx.artifact.deleteMany({ where: { measurementId, trialIndex } });
      });
    }
  }
}
