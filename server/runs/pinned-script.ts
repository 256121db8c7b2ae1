import { isMusterError } from "@/server/core/errors";
import type { Script, ScriptInput, WorkflowRef } from "@/server/core/runs/script-protocol";
import { taskScript } from "./pinned-task";
import type { Rows, Tx } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { personalDirectory } from "@/server/projects/project-directory";
import { readStoredScript } from "@/server/definitions/workflows/load-workflow";
import { findWorkflow } from "@/server/definitions/workflows/saved-workflows";
import { opaqueFromStored } from "@/server/core/stored";
import { settingsOf } from "./run-settings";

export type PinnedChild = Omit<Rows.RunChild, "runId">;

export interface PinnedScript {
  input: ScriptInput;
  children: PinnedChild[];
}

/** The text and the input that a run was proposed with. */
export async function readPinnedScript(tx: Tx, runId: string): Promise<PinnedScript> {
  const run = await tx.run.findUniqueOrThrow({
    where: { id: runId },
    select: { argsJson: true, settingsJson: true, children: true, version: { select: { sourceJson: true } } },
  });
  const { scriptPath, tokenBudget, task } = settingsOf(run);
  const script = task
    ? taskScript()
    : readStoredScript({ sourceJson: run.version.sourceJson, path: scriptPath });
  const args = run.argsJson === null ? undefined : opaqueFromStored(run.argsJson);
  return { input: { script, args, tokenBudget }, children: run.children };
}

export async function readChild(
  platform: Platform,
  directory: string,
  ref: WorkflowRef,
): Promise<PinnedChild> {
  const { script, path } = await findWorkflow(directory, personalDirectory(platform), ref);
  return { refJson: JSON.stringify(ref), path, sourceJson: JSON.stringify(script.source) };
}

export function findChild(children: PinnedChild[], ref: WorkflowRef): Script | null {
  const refJson = JSON.stringify(ref);
  const child = children.find((candidate) => candidate.refJson === refJson);
  return child ? readStoredScript(child) : null;
}

/** The children that a script names literally. One that cannot be read fails only if the script reaches it. */
export async function readChildren(
  platform: Platform,
  directory: string,
  script: Script,
): Promise<PinnedChild[]> {
  const children = new Map<string, PinnedChild>();
  for (const ref of script.children) {
    try {
      const child = await readChild(platform, directory, ref);
      children.set(child.refJson, child);
    } catch (error) {
      if (!isMusterError(error)) throw error;
    }
  }
  return [...children.values()];
}
