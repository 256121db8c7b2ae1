import { createHash } from "node:crypto";
import { constants } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import {
  ARTIFACT_LIMITS,
  type ArtifactFile,
  formatSize,
  type TrialArtifacts,
} from "@/server/core/measurements/artifact-view";
import { count, storableText, truncate } from "@/server/core/text/text";
import type { Lease } from "@/server/jobs/lease";
import { kindOfContent } from "@/server/measurements/artifacts";
import { loadModelCatalog } from "@/server/models/catalog";
import { knownSecrets } from "@/server/models/known-secrets";
import { entryAt } from "@/server/platform/paths";
import type { Platform } from "@/server/platform/platform";
import type { RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import { artifactFolder, removeArtifactFolder } from "@/worker/drivers/shared/artifact-folders";

const MAX_ENTRIES_SEEN = 5000;
const MAX_NAME_BYTES = 500;
const NAMED_IN_NOTE = 3;

interface Found {
  name: string;
  size: number;
}

type Trial = { measurementId: string; index: number };

/** Stores what a drive left in its trial's folder. It comes before the run's status, and can be repeated. */
export async function keepArtifacts(platform: Platform, lease: Lease, run: RunRow): Promise<void> {
  const { artifacts, host } = settingsOf(run);
  if (!artifacts) return;
  const { keptBy } = artifacts;
  const folder = artifactFolder(platform.env, keptBy ?? run.id);
  if (!(await entryAt(folder))?.isDirectory()) return;
  if (keptBy) await store(platform, lease, keptBy, folder);
  // On its own host a trial's later steps find the folder as it is, with the files that are over the limits.
  if (keptBy === null || host === null) await removeArtifactFolder(folder);
}

async function store(platform: Platform, lease: Lease, trial: Trial, folder: string): Promise<void> {
  const { db } = platform;
  const key = { measurementId: trial.measurementId, trialIndex: trial.index };
  const found = await findFiles(folder);
  const stored = await db.artifact.findMany({ where: key, select: { name: true, hash: true } });
  if (found.length + stored.length === 0) return;

  const { _sum } = await db.artifact.aggregate({
    where: { ...key, trialIndex: { not: trial.index } },
    _sum: { size: true },
  });
  const { fileBytes, trialBytes, trialFiles, measurementBytes } = ARTIFACT_LIMITS;
  let room = Math.min(trialBytes, measurementBytes - (_sum.size ?? 0));
  const secrets = await knownSecrets(platform, await loadModelCatalog(platform));
  const files: ArtifactFile[] = [];
  const changed: { name: string; size: number; hash: string; content: Uint8Array<ArrayBuffer> }[] = [];
  // Smallest first, so that one long video does not cost a trial its screenshots.
  for (const { name, size } of found.toSorted((a, b) => a.size - b.size)) {
    if (files.length === trialFiles || size > Math.min(room, fileBytes)) break;
    const bytes = await readOwnFile(path.join(folder, name), size);
    if (bytes === null) continue;
    const kind = kindOfContent(bytes);
    const content = kind === "text" ? Buffer.from(secrets.text(bytes.toString())) : bytes;
    const hash = createHash("sha256").update(bytes).digest("hex");
    room -= content.length;
    files.push({ name, size: content.length, kind });
    if (!stored.some((row) => row.name === name && row.hash === hash))
      changed.push({ name, size: content.length, hash, content: new Uint8Array(content) });
  }
  files.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const listing: TrialArtifacts = { files, note: describeLeftOut(found, files) };
  const same = files.map(({ name }) => name).filter((name) => !changed.some((file) => file.name === name));

  // The end of its measurement may have removed the folder meanwhile, which must not erase what is stored.
  if (!(await entryAt(folder))) return;
  await lease.write(async (tx) => {
    const artifactsJson = JSON.stringify(listing);
    // A trial that was cut short has been deleted.
    if ((await tx.trial.updateMany({ where: trial, data: { artifactsJson } })).count === 0) return;
    await tx.artifact.deleteMany({ where: { ...key, name: { notIn: same } } });
    for (const file of changed) await tx.artifact.createMany({ data: [{ ...key, ...file }] });
  });
}

/** Regular files only: a link could name any file of this machine. */
async function findFiles(folder: string): Promise<Found[]> {
  const found: Found[] = [];
  const pending = [""];
  let seen = 0;
  for (const inner of pending) {
    for (const entry of await fs.readdir(path.join(folder, inner), { withFileTypes: true }).catch(() => [])) {
      if (++seen > MAX_ENTRIES_SEEN) return found;
      const name = path.posix.join(inner, entry.name);
      if (Buffer.byteLength(name) > MAX_NAME_BYTES) continue;
      if (entry.isDirectory()) pending.push(name);
      const stats = entry.isFile() ? await fs.lstat(path.join(folder, name)).catch(() => null) : null;
      if (stats) found.push({ name, size: stats.size });
    }
  }
  return found;
}

/** Null when it cannot be read, or has become something else since it was listed. */
async function readOwnFile(file: string, size: number): Promise<Buffer | null> {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
  const handle = await fs.open(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).catch(() => null);
  if (!handle) return null;
  try {
    if (!(await handle.stat()).isFile() || (await fs.realpath(file).catch(() => null)) !== file) return null;
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(size), 0, size, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

function describeLeftOut(found: Found[], kept: ArtifactFile[]): string | null {
  const left = found.filter(({ name }) => !kept.some((file) => file.name === name));
  if (left.length === 0) return null;
  const named = left
    .slice(0, NAMED_IN_NOTE)
    .map(({ name, size }) => `${truncate(name, 100)} (${formatSize(size)})`);
  const more = left.length > named.length ? ` and ${count(left.length - named.length, "other file")}` : "";
  const { fileBytes, trialBytes, trialFiles, measurementBytes } = ARTIFACT_LIMITS;
  return storableText(
    `Not kept: ${named.join(", ")}${more}. The limits are ${formatSize(fileBytes)} a file, ${trialFiles} files and ${formatSize(trialBytes)} a trial, and ${formatSize(measurementBytes)} a measurement.`,
  );
}
