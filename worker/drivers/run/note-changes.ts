import fs from "node:fs/promises";
import path from "node:path";
import { isChangingTool, type Message } from "@/server/core/agents/conversation";
import { isRecord } from "@/server/core/json";
import { splitEntries, tryGit } from "@/server/platform/git";
import { hashFile, type LeftChanges } from "@/server/runs/reuse/left-changes";
import type { DriveState } from "./drive-state";
import type { Call } from "./journal";

const MAX_FILES = 1000;
/** The kernel stamps files by a clock that lags a little. */
export const CLOCK_LAG_MS = 20;
const FILE_TOOLS = ["write_file", "edit_file"];

/** Journals the files that an agent changed in the run's folder, so that a rerun can tell if they still are so. */
export async function noteEdits(state: DriveState, call: Call, conversation: Message[]): Promise<void> {
  const { journal, directory } = state;
  const toolCalls = conversation.flatMap((message) =>
    message.role === "assistant" ? message.toolCalls.filter(({ name }) => isChangingTool(name)) : [],
  );
  const written = toolCalls.flatMap(({ name, input }) =>
    FILE_TOOLS.includes(name) && isRecord(input) && typeof input.path === "string"
      ? path.relative(directory, path.resolve(directory, input.path))
      : [],
  );
  const others =
    written.length < toolCalls.length ? await changedSince(state, call.startedAt ?? new Date()) : [];
  const names = new Set([...written.filter((name) => !name.startsWith(`..${path.sep}`)), ...others]);
  const files: LeftChanges["files"] = [];
  for (const name of [...names].slice(0, MAX_FILES))
    files.push({ path: name, hash: await hashFile(directory, name) });
  if (files.length > 0) journal.updateCall(call, { changesJson: JSON.stringify({ commit: null, files }) });
}

/** A command does not say what it changed, so all that changed while its agent worked counts as that agent's. */
async function changedSince({ directory, settings }: DriveState, start: Date): Promise<string[]> {
  if (settings.checkout === null) return [];
  const lists = await Promise.all([
    tryGit(directory, ["diff-index", "--name-only", "--relative", "-z", settings.checkout.commit, "--"]),
    tryGit(directory, ["ls-files", "--others", "--exclude-standard", "-z"]),
  ]);
  // The script's own file is the one that a rerun is expected to find changed.
  const names = lists
    .flatMap((list) => splitEntries(list ?? ""))
    .filter((name) => name !== settings.scriptPath);
  const times = await Promise.all(names.map((name) => changeTimeOf(path.join(directory, name))));
  return names.filter((_, index) => (times[index] ?? 0) >= start.getTime() - CLOCK_LAG_MS);
}

/** For a deleted file, that of the nearest folder that is left. */
export async function changeTimeOf(file: string): Promise<number> {
  const entry = await fs.lstat(file).catch(() => null);
  return entry ? entry.ctimeMs : changeTimeOf(path.dirname(file));
}
