import fs from "node:fs/promises";
import path from "node:path";
import { z } from "zod";
import { isMusterError, MusterError } from "@/server/core/errors";
import { hasEnded } from "@/server/core/runs/run-status";
import { opaqueFromStored } from "@/server/core/stored";
import { requirePerson } from "@/server/core/team/actor";
import { truncate } from "@/server/core/text/text";
import { addFixture } from "@/server/definitions/workflow-md/add-fixture";
import { hasStatements } from "@/server/definitions/workflow-md/statements";
import { changeFiles, type Place, readExisting } from "@/server/definitions/workflows/project-files";
import { writeWorkflowFile } from "@/server/definitions/workflows/workflow-file";
import {
  listWorkflowFiles,
  loadMeasured,
  loadScript,
  readMarkdownAt,
} from "@/server/definitions/workflows/workflow-files";
import { isInside } from "@/server/platform/paths";
import type { Context } from "@/server/platform/platform";
import { findRun, type RunRow } from "@/server/runs/find-run";
import { settingsOf } from "@/server/runs/run-settings";
import { recordAudit } from "@/server/team/audit";
import { folderNameOf } from "./result-files";
import { readObserved } from "./task-output";

const NOTES_LENGTH = 4000;

export const caseOptionsSchema = z.object({
  /** A workflow.md's title, path or folder. The default is the one that runs the same script, or else a new one. */
  workflow: z.string().trim().min(1).max(4000).optional(),
  caseId: z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,99}$/u, "Give letters, digits and hyphens.")
    .optional(),
  notes: z.string().trim().max(NOTES_LENGTH).default(""),
  /** The judge's notes also get the run's result, as an example of a good one. */
  keepsResult: z.boolean().default(false),
  pinsCommit: z.boolean().default(true),
});

export interface SavedCase {
  /** The title and path of the workflow.md. */
  workflow: string;
  path: string;
  caseId: string;
  atCommit: string | null;
  isNewFile: boolean;
  warnings: string[];
}

/** Adds a run's args and commit to a workflow.md as a fixture, so that later measurements try that input too. */
export async function saveCase(
  ctx: Context,
  input: { id: string } & z.infer<typeof caseOptionsSchema>,
): Promise<SavedCase> {
  requirePerson(ctx.actor, "member", "save a run as a case");
  const run = await findRun(ctx.db, input.id);
  if (run.parentId !== null)
    throw new MusterError("invalid-input", "This run is a trial, so it already is a case.");
  if (run.startedAt === null || !hasEnded(run.status))
    throw new MusterError("conflict", "Only a run that has ended can be saved as a case.");
  const { checkout } = settingsOf(run);
  const { argsJson } = await ctx.db.run.findUniqueOrThrow({
    where: { id: run.id },
    select: { argsJson: true },
  });
  const added = {
    id: input.caseId ?? run.id.replace("_", "-"),
    args: argsJson === null ? undefined : opaqueFromStored(argsJson),
    atCommit: input.pinsCommit ? (checkout?.commit ?? null) : null,
    judgeNotes: await notesFor(ctx, run, input),
  };
  return changeFiles(ctx, run.projectId, async (place) => {
    const { project, directory } = place;
    if (project.gitUrl !== null)
      throw new MusterError(
        "conflict",
        `Trials of ${project.name} see only what is pushed to its origin. Add the case in your own checkout.`,
      );
    const file = await chooseFile(ctx, place, run, input.workflow);
    const before = await readExisting(place, file);
    const text = explained(file, () => addFixture(before ?? newWorkflow(place, run), added));
    const hasCrlf = before !== null && (await fs.readFile(path.join(directory, file))).includes("\r\n");
    await writeWorkflowFile(directory, file, hasCrlf ? text.replaceAll("\n", "\r\n") : text);
    const detail = `saved a run of ${run.workflow} as the case ${added.id} in ${file}`;
    await recordAudit(ctx.db, ctx.actor, {
      action: "run.save-case",
      detail,
      projectId: project.id,
      subjectId: run.id,
    });
    const saved = readMarkdownAt(text, file);
    const warnings = [
      added.atCommit !== null &&
        checkout?.hasUncommittedChanges &&
        "The run also saw uncommitted changes, which the case lacks.",
      added.judgeNotes !== null &&
        !hasStatements(saved) &&
        saved.verify?.kind !== "agent" &&
        'Nothing reads its notes until it has a "Judge:" criterion.',
    ].filter((warning) => typeof warning === "string");
    return {
      workflow: saved.name,
      path: file,
      caseId: added.id,
      atCommit: added.atCommit,
      isNewFile: before === null,
      warnings,
    };
  });
}

async function notesFor(
  { db }: Context,
  run: RunRow,
  input: { notes: string; keepsResult: boolean },
): Promise<string | null> {
  if (!input.keepsResult) return input.notes || null;
  const result = await readObserved(db, run.id);
  if (!result)
    throw new MusterError("conflict", "This run has no result to keep. Describe a good one in the notes.");
  return `${input.notes} A good result, from an earlier run: ${truncate(result.output, NOTES_LENGTH)}`.trim();
}

async function chooseFile(
  ctx: Context,
  place: Place,
  run: RunRow,
  name: string | undefined,
): Promise<string> {
  const isOfRun = async (given: string): Promise<string | null> => {
    const { markdown, path: file } = await loadMeasured(ctx, place, { name: given });
    if (markdown?.subject.kind !== "script") return null;
    const { script } = await loadScript(ctx, place.directory, markdown.subject.script);
    return script.meta.name === run.workflow ? file : null;
  };
  if (name !== undefined) {
    const file = await isOfRun(name);
    if (file !== null) return file;
    throw new MusterError(
      "invalid-input",
      `${name} is not a workflow.md whose Run Command is "Script: ${run.workflow}".`,
    );
  }
  const matching: string[] = [];
  for (const { kind, path: file } of await listWorkflowFiles(ctx, { projectId: run.projectId }))
    if (kind === "script" && (await isOfRun(file).catch(() => null))) matching.push(file);
  if (matching.length > 1)
    throw new MusterError(
      "invalid-input",
      `Several files have cases of ${run.workflow}. Name one: ${matching.join(", ")}.`,
    );
  return matching[0] ?? path.join("cases", folderNameOf(run.workflow), "workflow.md");
}

function newWorkflow({ directory, files }: Place, run: RunRow): string {
  const { scriptPath } = settingsOf(run);
  const own = scriptPath === null ? null : path.resolve(directory, scriptPath);
  const script = files.some(({ name }) => name === run.workflow)
    ? run.workflow
    : own !== null && isInside(directory, own) && path.relative(directory, own);
  if (!script)
    throw new MusterError(
      "conflict",
      `The script of ${run.workflow} is not in the project. Save it there first.`,
    );
  return `# Workflow: ${truncate(run.workflow, 90)}-cases

## Run Command

Script: ${script}
Args: \${args}

## Success Criteria

- Judge: The result does what the task asks, and agrees with the notes if there are any
`;
}

function explained(file: string, add: () => string): string {
  try {
    return add();
  } catch (error) {
    if (isMusterError(error))
      throw new MusterError(error.code, `The case was not added to ${file}. ${error.message}`);
    throw error;
  }
}
