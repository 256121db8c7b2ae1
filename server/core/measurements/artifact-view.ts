import { z } from "zod";
import { storedObject } from "@/server/core/stored";

const MIB = 1024 * 1024;

export const ARTIFACT_LIMITS = {
  fileBytes: 10 * MIB,
  trialBytes: 25 * MIB,
  trialFiles: 100,
  measurementBytes: 500 * MIB,
  days: 30,
};

/** How a prompt or a file tool's path names the folder. */
export const ARTIFACTS_FOLDER = "$MUSTER_ARTIFACTS";

/** Where in that folder one of a case's input files is copied. Those that share a name keep their folders. */
export function inputCopyName(file: string, all: readonly string[]): string {
  const nameOf = (one: string): string => one.slice(one.lastIndexOf("/") + 1);
  const hasNamesake = all.some((other) => other !== file && nameOf(other) === nameOf(file));
  return `inputs/${hasNamesake ? file : nameOf(file)}`;
}

const artifactFileSchema = storedObject({
  /** Its path in the folder. */
  name: z.string(),
  size: z.number(),
  /** By its content. Only the first two are ever shown in a browser. */
  kind: z.enum(["image", "text", "other"]),
});
export type ArtifactFile = z.infer<typeof artifactFileSchema>;

export const trialArtifactsSchema = storedObject({
  files: z.array(artifactFileSchema),
  /** What was left out or erased, and why. */
  note: z.string().nullable(),
});
export type TrialArtifacts = z.infer<typeof trialArtifactsSchema>;

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < MIB ? `${Math.round(bytes / 1024)} KiB` : `${Number((bytes / MIB).toFixed(1))} MiB`;
}

export function artifactHref(measurementId: string, index: number, name: string): string {
  return `/api/artifacts/${measurementId}?${artifactQuery(index, name)}`;
}

export function sharedArtifactHref(token: string, index: number, name: string): string {
  return `/s/${token}/artifact?${artifactQuery(index, name)}`;
}

function artifactQuery(index: number, name: string): string {
  return new URLSearchParams({ trial: String(index), name }).toString();
}
