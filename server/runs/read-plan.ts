import { createPatch } from "diff";
import { describeProblem } from "@/server/core/text/describe-problem";
import type { Json } from "@/server/core/json";
import type { RunOptions } from "@/server/core/runs/run-options";
import { setupOf } from "@/server/core/runs/run-place-text";
import type { ExpectedReuse } from "@/server/core/runs/savings";
import type { Script } from "@/server/core/runs/script-protocol";
import { requireRole } from "@/server/core/team/actor";
import { count } from "@/server/core/text/text";
import { loadModelCatalog, type ModelCatalog } from "@/server/models/catalog";
import { detectSandbox } from "@/server/platform/command-sandbox";
import type { Context } from "@/server/platform/platform";
import { withFilesOf } from "@/server/projects/commit-files";
import { describeMcpServer } from "@/server/projects/mcp-config";
import { findProject } from "@/server/projects/project";
import { directoryWith } from "@/server/projects/project-directory";
import { checkRuntime, type RuntimeCheck, unpricedWarning } from "@/server/runtimes/check-runtime";
import { capWarnings } from "@/server/spend/daily-cap";
import { fromStored, storedText } from "@/server/core/stored";
import { needsSecondApprover } from "@/server/work/approver";
import { NO_MODEL, runModel } from "./call-model";
import { findRun, type RunRow } from "./find-run";
import { readPinnedScript } from "./pinned-script";
import { type PreviewSubject, previewRun, type RunPreview } from "./preview-run";
import { EarlierAnswers } from "./reuse/earlier-answers";
import { EarlierSteps } from "./reuse/earlier-steps";
import { ReuseEstimate } from "./reuse/reuse-estimate";
import { placeRefusal, withPlace } from "./run-place";
import { hasOwnCheckout, type RunSettings, settingsOf } from "./run-settings";
import { type FileDifference, readFileDifference } from "./script-file";
import { shellRefusal } from "./steps/step-access";

const COST_HISTORY_RUNS = 20;
const DIFF_TIME_LIMIT_MS = 500;

/** What an approver needs to know. */
export interface Plan extends Omit<RunSettings, "mcpServers" | "host" | "directory" | "answers"> {
  description: string;
  /** Absent when the run has no input. */
  args?: Json;
  maxAgents: number;
  maxCostUsd: number | null;
  dailyCostUsd: number | null;
  phases: RunPreview["phases"];
  /** What the script does besides calling agents. */
  steps: RunPreview["steps"];
  estimate: { agents: number; isComplete: boolean };
  /** Null when it reuses nothing. */
  reuse: ExpectedReuse | null;
  /** What this workflow's latest finished runs cost. Null with no history. */
  costRange: { lowUsd: number; highUsd: number; runs: number } | null;
  /** Against the last approved version: null when there is none, and empty when the text is the same. */
  diff: string | null;
  sandbox: { isActive: boolean; description: string };
  mcpServers: { name: string; description: string }[];
  needsSecondApprover: boolean;
  /** Why it cannot be approved as it stands. */
  blocker: string | null;
  warnings: string[];
}

/** The plan of a run, as it would be with `options`. Nothing is stored. */
export async function readPlan(ctx: Context, input: { id: string; options?: RunOptions }): Promise<Plan> {
  const run = await findRun(ctx.db, input.id);
  // Looking a ref up may fetch it into the project.
  if (input.options?.ref) requireRole(ctx.actor, "member", "choose the commit of a run");
  const [project, pinned, models] = await Promise.all([
    findProject(ctx.db, run.projectId),
    readPinnedScript(ctx.db, run.id),
    loadModelCatalog(ctx),
  ]);
  const { maxAgents, maxCostUsd, ...choices } = await withPlace(ctx, project, run, input.options ?? {});
  const settings = settingsOf(choices);
  const { script, args } = pinned.input;
  const [{ preview, estimate }, sandbox, costRange, diff, difference] = await Promise.all([
    previewWithReuse(ctx, run, { project, script, args, children: pinned.children, settings, models }),
    detectSandbox(ctx.env),
    readCostRange(ctx, run),
    settings.task ? null : diffFromLastApproved(ctx, run, script),
    readFileDifference(ctx, project, settings, script.hash),
  ]);
  const { mcpServers, host, directory, answers, ...shown } = settings;
  const agents = preview.phases.reduce((sum, phase) => sum + phase.agents, 0);
  const reuse = estimate?.outOf(agents) ?? null;
  const runtime = await checkAgents(ctx, models, settings, preview);
  return {
    ...shown,
    model: runModel(models, settings).model,
    description: script.meta.description,
    args,
    worktree: setupOf(settings),
    maxAgents,
    maxCostUsd,
    dailyCostUsd: project.settings.dailyCostUsd,
    phases: preview.phases,
    steps: preview.steps,
    estimate: { agents, isComplete: preview.isComplete },
    reuse,
    costRange,
    diff,
    sandbox: settings.runtime === "codex" ? CODEX_SANDBOX : sandbox,
    mcpServers: mcpServers.map((server) => ({ name: server.name, description: describeMcpServer(server) })),
    needsSecondApprover: needsSecondApprover(ctx.actor, project, run),
    blocker: runtime.blocker ?? placeRefusal(project, settingsOf(run), settings),
    warnings: [
      ...script.warnings.map(describeProblem),
      ...preview.warnings,
      ...runtime.warnings,
      ...stepWarnings(preview, settings),
      ...(await capWarnings(ctx.db, { projectId: project.id, personId: run.proposerId }, PAUSES_AT_ONCE)),
      ...estimateWarnings(preview, { agents, reuse }, maxAgents),
      ...(project.gitUrl !== null && settings.checkout?.hasUncommittedChanges
        ? [ONLY_PUSHED_FILES]
        : isolationWarnings(preview, settings)),
      ...(difference ? [FILE_WARNINGS[difference]] : []),
    ],
  };
}

/** A ref's files are written out only where the estimate depends on them. */
async function previewWithReuse(
  ctx: Context,
  run: RunRow,
  subject: PreviewSubject,
): Promise<{ preview: RunPreview; estimate: ReuseEstimate | null }> {
  const { project, settings, models } = subject;
  const definitions = await directoryWith(ctx, project, settings.ref?.commit ?? null);
  const previewIn = async (directory: string): ReturnType<typeof previewWithReuse> => {
    const earlier = EarlierAnswers.of({ platform: ctx, run, settings, models, directory, definitions });
    const estimate = earlier && new ReuseEstimate(earlier);
    const earlierSteps = EarlierSteps.of({ platform: ctx, run, settings });
    const known = { findKnown: estimate?.find, earlierSteps };
    return { preview: await previewRun(ctx, { ...subject, ...known }), estimate };
  };
  return settings.ref && settings.incremental
    ? withFilesOf(definitions, settings.ref.commit, previewIn)
    : previewIn(definitions);
}

const PAUSES_AT_ONCE = "the run will pause at its first model call";

const ONLY_PUSHED_FILES =
  "Agents get the base commit only, without what was saved or edited in the server's clone and not pushed.";

const FILE_WARNINGS: Record<FileDifference, string> = {
  unsaved: "This text is not saved in the script's file. The proposed text is what runs.",
  changed: "The script's file has changed since this was proposed. The proposed text is what runs.",
};

const CODEX_SANDBOX = {
  isActive: true,
  description: "Codex's own sandbox: commands write only to their folder, a temporary one and granted paths.",
};

/** Whether the runtime and the models can do the plan's work. */
async function checkAgents(
  { env }: Context,
  models: ModelCatalog,
  settings: RunSettings,
  { phases }: RunPreview,
): Promise<RuntimeCheck> {
  const { runtime } = settings;
  const used = [...new Set(phases.flatMap((phase) => phase.models))];
  if (runtime !== "builtin") return checkRuntime(env, models, { ...settings, runtime, models: used });
  const lacksModel = phases.some((phase) => phase.agents > 0 && phase.models.includes(null));
  const warnings = used
    .filter((model) => model !== null)
    .flatMap((model) => models.problemWith(model) ?? (models.isPriced(model) ? [] : unpricedWarning(model)));
  return { blocker: lacksModel ? NO_MODEL : null, warnings };
}

function estimateWarnings(
  { error, isComplete, steps }: RunPreview,
  { agents, reuse }: { agents: number; reuse: ExpectedReuse | null },
  maxAgents: number,
): string[] {
  const answers = reuse?.answers
    ? `the earlier answers${reuse.asked > 0 ? " and placeholders" : ""}`
    : "placeholder answers";
  const asked = reuse?.asked ?? agents;
  if (error) return [`On ${answers} the script fails: ${describeProblem(error)}`];
  if (asked > maxAgents) return [`A dry run starts ${count(asked, "agent")}, so it will pause at its cap.`];
  return agents === 0 && isComplete && steps.every(({ kind, calls }) => kind === "glob" || calls === 0)
    ? ["A dry run starts no agents. The script may need args."]
    : [];
}

/** The script may catch the refusal, or reach it only on real answers. */
function stepWarnings({ steps, error }: RunPreview, settings: RunSettings): string[] {
  const refusal = steps.some(({ kind }) => kind === "shell") ? shellRefusal(settings) : null;
  return refusal === null || refusal === error?.message ? [] : [refusal];
}

function isolationWarnings({ phases }: RunPreview, settings: RunSettings): string[] {
  const { checkout } = settings;
  if (hasOwnCheckout(settings) && checkout?.hasUncommittedChanges)
    return ["The worktree starts from the base commit, without your uncommitted changes."];
  if (!phases.some((phase) => phase.isIsolated)) return [];
  if (!checkout)
    return ["Isolated agents will fail, because the project is not a git repository with a commit."];
  if (!checkout.hasUncommittedChanges) return [];
  return ["Isolated agents start from the base commit, without your uncommitted changes."];
}

async function readCostRange(
  { db }: Context,
  { projectId, workflow, id }: RunRow,
): Promise<Plan["costRange"]> {
  const finished = { status: { in: ["completed", "partial"] }, dryRun: false, agentsStarted: { gt: 0 } };
  // What a run paid after taking answers says little about the next.
  const whole = { savedUsd: 0, hasUnpricedSavings: false };
  const runs = await db.run.findMany({
    where: {
      projectId,
      workflow,
      id: { not: id },
      parentId: null,
      ...finished,
      ...whole,
      hasUnpricedUsage: false,
    },
    orderBy: { createdAt: "desc" },
    select: { pricedCostUsd: true },
    take: COST_HISTORY_RUNS,
  });
  const costs = runs.map((run) => run.pricedCostUsd);
  return costs.length === 0
    ? null
    : { lowUsd: Math.min(...costs), highUsd: Math.max(...costs), runs: costs.length };
}

async function diffFromLastApproved({ db }: Context, run: RunRow, script: Script): Promise<string | null> {
  const { projectId, workflow, id } = run;
  const approved = await db.run.findFirst({
    where: { projectId, workflow, id: { not: id }, parentId: null, dryRun: false, startedAt: { not: null } },
    orderBy: { createdAt: "desc" },
    select: { version: { select: { sourceJson: true } } },
  });
  return approved && diffTexts(workflow, fromStored(storedText, approved.version.sourceJson), script.source);
}

/** A unified diff, which is empty when the texts are the same. */
export function diffTexts(name: string, before: string, after: string): string {
  if (before === after) return "";
  const patch = createPatch(name, before, after, undefined, undefined, { timeout: DIFF_TIME_LIMIT_MS });
  return patch ?? "The two versions differ too much to be compared line by line.";
}
