import type { Stats } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { systemCode } from "@/server/core/errors";

/** Whether `target` is `folder` or lies below it. Compares names only, so resolve symlinks first. */
export function isInside(folder: string, target: string): boolean {
  const relative = path.relative(folder, target);
  return relative !== ".." && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative);
}

/** Gives null in place of the error for a file that does not exist. */
export async function unlessMissing<Result>(operation: Promise<Result>): Promise<Result | null> {
  try {
    return await operation;
  } catch (error) {
    if (systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR") return null;
    throw error;
  }
}

/** The names in a folder; none if it does not exist. */
export async function readFolder(folder: string): Promise<string[]> {
  return (await unlessMissing(fs.readdir(folder))) ?? [];
}

/** Removes whatever is at the path. A process that is just ending may still write there, so it tries again. */
export function removeFolder(folder: string): Promise<void> {
  return fs.rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** What is at a path, without following a symlink there. */
export function entryAt(file: string): Promise<Stats | null> {
  return unlessMissing(fs.lstat(file));
}
