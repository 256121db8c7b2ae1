import { isMusterError } from "@/server/core/errors";
import { UNPROVEN } from "@/server/core/optimizations/optimization-text";
import type { OptimizationPlan } from "@/server/core/optimizations/optimization-view";
import type { RunOptions } from "@/server/core/runs/run-options";
import { mayTrialsSpend } from "@/server/measurements/daily-cap";
import type { MeasurementDraft } from "@/server/measurements/pinned-subject";
import { planOf } from "@/server/measurements/read-plan";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Context } from "@/server/platform/platform";
import { projectDirectory } from "@/server/projects/project-directory";
import { checkRuntime } from "@/server/runtimes/check-runtime";
import { capWarnings } from "@/server/spend/daily-cap";
import { draftWith } from "./check-can-optimize";
import type { Command, MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { findOptimization, mostTrialsOf, optionsOf } from "./find-optimization";
import { fixerAccess, fixerModel, hasFixer } from "./fixer-run";
import { listIgnored } from "./ignored-files";
import { openTree } from "./loaded-files";
import { mayEditMatcher } from "./may-edit";
import { findYardsticks, skillTestsOf } from "./yardstick-files";

const LISTED_FILES = 20;

const RUNS_UNREAD = "Trials run the fixer's changes before anyone has read them.";
const NO_FIXER = "No model is set, so it ends as needs-human if a fix is needed. Choose a model first.";
const SEES_ANSWERS =
  "The fixer sees what each case expects, so a fix that hard-codes those answers would pass. A holdout proves it on other cases.";
const FEWEST_TELLING_CASES = 3;
const FEW_HELD_OUT =
  "So few held-out cases say little about others, and a fix is kept only if it helps one of them. Add cases, or hold out more.";
const OUTSIDE_FIXER =
  "This runtime's own file tools could still read the held-out cases. The built-in agent's cannot.";
const WEAK_CRITERIA =
  "Only an exit code says what success is, so a fix that skips the work would pass. Check the output, or add a Verify Command.";

/** The plan of an optimization, as it would be with `options`. Nothing is stored. */
export async function readOptimizationPlan(
  ctx: Context,
  input: { id: string; options?: RunOptions },
): Promise<OptimizationPlan> {
  const row = await findOptimization(ctx.db, input.id);
  const options = optionsOf(row);
  const draft = await draftWith(ctx.db, row, input.options ?? {});
  const { markdown, settings, project } = draft;
  const plan = await planOf(ctx, draft, { mostTrials: mostTrialsOf(options), proposers: row });
  const fixer =
    options.baselineOnly || options.search
      ? null
      : { model: await fixerModel(ctx, draft), access: fixerAccess(draft, options) };
  const copiedFiles = settings.run.worktree.copy;
  // The project's folder may be on another machine than this server.
  const files = await projectDirectory(ctx, project)
    .then((directory) => readFiles(directory, draft, copiedFiles, options.mayEdit))
    .catch((error: unknown) => {
      if (isMusterError(error)) return { protectedFiles: [], warnings: [] };
      throw error;
    });
  const models = await loadModelCatalog(ctx);
  const { runtime, grants } = settings.run;
  const program =
    fixer && runtime !== "builtin"
      ? await checkRuntime(ctx.env, models, { runtime, grants, access: fixer.access, models: [fixer.model] })
      : null;
  const isUnpriced = !program && fixer?.model && !models.isPriced(fixer.model);
  // Where trials spend too, their plan has these warnings already.
  const isOnlySpender = fixer !== null && !(await mayTrialsSpend(ctx.db, draft));
  const payers = { projectId: project.id, personId: row.proposerId };
  const warnings = [
    ...plan.warnings,
    ...(isOnlySpender ? await capWarnings(ctx.db, payers, "no fix can be tried") : []),
    fixer && ((await hasFixer(ctx, draft)) ? RUNS_UNREAD : NO_FIXER),
    isUnpriced && `${fixer.model ?? ""} has no price, so the cap cannot bind it.`,
    fixer && markdown && hasWeakCriteria(markdown) && WEAK_CRITERIA,
    ...(program?.warnings ?? []),
    fixer && options.holdout === null && markdown && hasOwnAnswers(markdown) && SEES_ANSWERS,
    options.heldOut.length > 0 && options.heldOut.length < FEWEST_TELLING_CASES && FEW_HELD_OUT,
    options.heldOut.length > 0 && runtime !== "builtin" && OUTSIDE_FIXER,
    options.quick && UNPROVEN,
    ...files.warnings,
    ...(runtime === "builtin" ? (options.search?.models ?? []) : []).map(({ name }) =>
      warnOfUnreachable(name, models.problemWith(name)),
    ),
  ].filter((warning) => typeof warning === "string");
  return {
    ...{ ...plan, runs: options.runs, fixer, copiedFiles, protectedFiles: files.protectedFiles },
    search: options.search,
    phaseModels: settings.run.phaseModels,
    blocker: plan.blocker ?? program?.blocker ?? null,
    commands: markdown ? commandsOf(markdown) : [],
    warnings: [...new Set(warnings)],
  };
}

function warnOfUnreachable(model: string, problem: string | null): string | null {
  return problem && `${model} will be left out unless a worker can reach it. ${problem}`;
}

async function readFiles(
  directory: string,
  draft: MeasurementDraft,
  copied: string[],
  mayEdit: string[],
): Promise<Pick<OptimizationPlan, "protectedFiles" | "warnings">> {
  const { snapshot, markdown } = draft;
  if (!markdown || snapshot === null) return { protectedFiles: [], warnings: [] };
  const { files, task } = await findYardsticks(directory, snapshot, markdown, {
    mayEdit,
    skillTests: skillTestsOf(draft),
  });
  const tracked = mayEdit.length === 0 ? [] : [...(await openTree(directory, snapshot)).files];
  const unmatched = mayEdit.filter((glob) => !glob.startsWith("!") && !tracked.some(mayEditMatcher([glob])));
  const missing = (await listIgnored(directory)).filter((entry) => !copied.includes(entry));
  const { subject } = markdown;
  const frozen = files.filter((file) => task.includes(file));
  const warnings = [
    missing.length > 0 &&
      `Git ignores ${shorten(missing).join(", ")}. If trials need them, have the project's worktree settings copy them.`,
    unmatched.length > 0 && `No file matches ${unmatched.join(", ")}, so the fixer can only add files there.`,
    frozen.length > 0 &&
      `The verifier or a fixture names ${frozen.join(", ")} too, so no fix may change that.`,
    subject.kind === "shell" &&
      subject.command.includes(directory) &&
      `The Run Command names ${directory}, so trials would run your checkout and never a fix. Use paths from the project's root.`,
  ].filter((warning) => warning !== false);
  return { protectedFiles: shorten(files), warnings };
}

function shorten(files: string[]): string[] {
  const more = files.length - LISTED_FILES;
  return more > 0 ? [...files.slice(0, LISTED_FILES), `and ${more} more`] : files;
}

function hasWeakCriteria({ criteria, fixtures, verify }: MarkdownWorkflow): boolean {
  const checksOutput = criteria.some(({ check }) => check.kind !== "exit-code");
  return !verify && !checksOutput && !fixtures.some((fixture) => fixture.successPattern);
}

function hasOwnAnswers({ fixtures }: MarkdownWorkflow): boolean {
  const expected = fixtures.map(({ successPattern, statements, judgeNotes }) => [
    successPattern,
    statements,
    judgeNotes,
  ]);
  return new Set(expected.map((parts) => JSON.stringify(parts))).size > 1;
}

function commandsOf({ rebuild, recovery }: MarkdownWorkflow): OptimizationPlan["commands"] {
  const describe = (title: string, command: Command): OptimizationPlan["commands"][number] => ({
    title,
    text: command.kind === "shell" ? command.command : command.prompt,
  });
  return [
    ...(rebuild ? [describe("Rebuild", rebuild)] : []),
    ...Object.entries(recovery).map(([category, command]) => describe(`On ${category}`, command)),
  ];
}
