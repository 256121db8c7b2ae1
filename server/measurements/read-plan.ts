import { requireRole } from "@/server/core/team/actor";
import { describeProblem } from "@/server/core/text/describe-problem";
import { isMusterError } from "@/server/core/errors";
import { figuresSchema, type MeasurementPlan } from "@/server/core/measurements/measurement-view";
import type { RunOptions } from "@/server/core/runs/run-options";
import { meanOf } from "@/server/core/statistics/rates";
import { roundUsd } from "@/server/core/agents/usage";
import { loadModelCatalog } from "@/server/models/catalog";
import type { Context } from "@/server/platform/platform";
import { runModel } from "@/server/runs/call-model";
import { describeTrialSteps } from "@/server/core/runs/step-view";
import { previewRun } from "@/server/runs/preview-run";
import { settingsOf } from "@/server/runs/run-settings";
import { checkRuntime } from "@/server/runtimes/check-runtime";
import { readSpentUnder } from "@/server/spend/read-spend";
import { checkCanMeasure, withChoices } from "./check-can-measure";
import type { Subject } from "@/server/definitions/workflow-md/markdown-workflow";
import { peerIdsOf, roleOf } from "@/server/core/measurements/measurement-role";
import { proposedBy, type Proposers } from "@/server/core/work/proposers";
import { needsSecondApprover } from "@/server/work/approver";
import { fromStored } from "@/server/core/stored";
import { diffOf, settingWarnings } from "./compare-measurements";
import { warnOfCaps } from "./daily-cap";
import { findLead, measurementSettings, mostRunsPerSide } from "./find-measurement";
import { isJudged, isJudgeRun, warnOfJudging } from "./judge";
import { type MeasurementDraft, readPinnedSubject } from "./pinned-subject";
import { draftTogether, type LibraryProposal } from "./propose-measurement";
import { modelRunsOf, taskCallsModel } from "./trial-runs";
import { variantOf, withRealModel } from "./variants";
import { requiredDraft, warnOfPrerequisites } from "./prerequisites";
import { count } from "@/server/core/text/text";
import { hasStatements } from "@/server/definitions/workflow-md/statements";

const COST_HISTORY_RUNS = 20;

const SIDE_EFFECTS =
  "Side effects repeat: whatever the workflow posts, sends or changes, it does in every trial.";
const UNSANDBOXED =
  "Its commands and requests are your own: they get your environment and run with no sandbox.";
const IN_WORKTREES =
  "Trials run in git worktrees, which are thrown away. They hold uncommitted work, but of ignored files such as node_modules only what the project's worktree settings copy or set up.";
const AT_COMMITS =
  "Trials run in git worktrees, which are thrown away. They hold no uncommitted work, and of ignored files such as node_modules only what the project's worktree settings copy or set up.";
const SHARED_FOLDER = "Trials that run at once share one folder. Give each a worktree if they change files.";

/** The plan of a measurement, as it would be with `options`. Nothing is stored. */
export async function readMeasurementPlan(
  ctx: Context,
  input: { id: string; options?: RunOptions },
): Promise<MeasurementPlan> {
  const lead = await findLead(ctx.db, input.id);
  const { plannedRuns } = lead;
  const peerIds = peerIdsOf(lead);
  const mostTrials = roleOf(lead).name === "settlement" ? 2 * mostRunsPerSide(lead) : plannedRuns;
  const planFor = async (id: string): Promise<MeasurementPlan> => {
    const pinned = await readPinnedSubject(ctx.db, id);
    const draft = await withRealModel(ctx, withChoices(pinned, input.options ?? {}));
    const plan = await planOf(ctx, draft, { mostTrials, proposers: lead });
    return peerIds.length === 0 ? plan : asPart(plan, draft);
  };
  const plan = (await Promise.all((peerIds.length === 0 ? [lead.id] : peerIds).map(planFor))).reduce(
    addPlans,
  );
  const { ref: head } = measurementSettings(lead);
  if (!head || lead.rivalId === null) return plan;

  const [before, after] = [
    await readPinnedSubject(ctx.db, lead.rivalId),
    await readPinnedSubject(ctx.db, lead.id),
  ];
  const { blocker, warnings } = await planFor(before.id);
  return {
    ...plan,
    commits: before.settings.ref && { base: before.settings.ref, head, diff: diffOf(before, after) },
    blocker: plan.blocker ?? blocker,
    warnings: [...new Set([...settingWarnings(before, after), ...plan.warnings, ...warnings])],
  };
}

/** The plan that a proposal would have. Nothing is stored, and only its script runs, on placeholder answers. */
export async function previewMeasurement(
  ctx: Context,
  proposal: LibraryProposal,
): Promise<MeasurementPlan & { workflow: string }> {
  requireRole(ctx.actor, "member", "dry-run a measurement");
  const drafts = await draftTogether(ctx, proposal);
  const plans = drafts.map(async (draft) => {
    const plan = await planOf(ctx, draft, {
      mostTrials: draft.plannedRuns,
      proposers: proposedBy(ctx.actor),
    });
    return drafts.length > 1 || draft.settings.library ? asPart(plan, draft) : plan;
  });
  return { workflow: drafts[0].text.name, ...(await Promise.all(plans)).reduce(addPlans) };
}

/** The plan of one of several measurements, ready to be added to the others'. */
function asPart(plan: MeasurementPlan, draft: MeasurementDraft): MeasurementPlan {
  const { library } = draft.settings;
  const variant = variantOf(draft);
  if (!library) return { ...plan, variants: [variant ?? ""] };
  const { name } = draft.text;
  return {
    ...{
      ...plan,
      steps: [],
      criteria: ["Each workflow's own criteria"],
      criteriaNeeded: "all",
      otherChecks: [],
      fixtures: 0,
      path: null,
    },
    library: [{ workflow: name, variant, steps: plan.steps }],
    warnings: [
      ...library.leftOut,
      ...plan.warnings.map((text) => (text.startsWith("Line ") ? `${name}: ${text}` : text)),
    ],
  };
}

function addPlans(sum: MeasurementPlan, plan: MeasurementPlan): MeasurementPlan {
  const [a, b] = [sum.estimatedCostUsd, plan.estimatedCostUsd];
  return {
    ...sum,
    variants: [...sum.variants, ...plan.variants],
    library: [...sum.library, ...plan.library],
    agents: sum.agents ?? plan.agents,
    judgeModel: sum.judgeModel ?? plan.judgeModel,
    mostTrials: sum.mostTrials + plan.mostTrials,
    estimatedCostUsd: a === null || b === null ? null : roundUsd(a + b),
    blocker: sum.blocker ?? plan.blocker,
    warnings: [...new Set([...sum.warnings, ...plan.warnings])],
  };
}

export async function planOf(
  ctx: Context,
  draft: MeasurementDraft,
  { mostTrials, proposers }: { mostTrials: number; proposers: Proposers },
): Promise<MeasurementPlan> {
  const { markdown, project } = draft;
  const { run, maxAgents, atSnapshot, ref, library, withoutSkill, ...options } = draft.settings;
  const steps = stepsOf(draft);
  const [models, perTrialUsd, blocker] = await Promise.all([
    planModels(ctx, draft),
    readCostPerTrial(ctx, draft),
    checkCanMeasure(ctx, draft).then(() => null, refusalOf),
  ]);
  return {
    ...{ ...options, runs: draft.plannedRuns, steps, mostTrials, blocker, variants: [], library: [] },
    criteria: criteriaOf(draft),
    otherChecks: otherChecksOf(draft),
    criteriaNeeded: markdown?.criteriaNeeded ?? "all",
    path: draft.text.path,
    fixtures: markdown?.fixtures.length ?? 0,
    args: draft.input.args,
    runtime: run.runtime,
    agents: models.agents,
    worktreeSetup: run.worktree,
    timeoutMs: run.deadlineMs,
    maxCostUsd: draft.maxCostUsd,
    estimatedCostUsd: perTrialUsd && roundUsd(perTrialUsd * mostTrials),
    needsSecondApprover: needsSecondApprover(ctx.actor, project, proposers),
    warnings: [
      ...new Set([
        SIDE_EFFECTS,
        ...(steps.some(({ kind }) => kind === "shell" || kind === "http") ? [UNSANDBOXED] : []),
        ...(options.worktree || atSnapshot ? [ref ? AT_COMMITS : IN_WORKTREES] : []),
        ...(options.parallel > 1 && !options.worktree ? [SHARED_FOLDER] : []),
        ...(markdown?.warnings ?? []),
        ...(draft.script?.warnings.map(describeProblem) ?? []),
        ...warnOfPrerequisites(draft),
        ...warnOfUntriedCases(draft),
        ...models.warnings,
        ...(await warnOfJudging(ctx, draft)),
        ...(await warnOfCaps(ctx.db, draft, proposers.proposerId)),
      ]),
    ],
  };
}

function refusalOf(error: unknown): string {
  if (isMusterError(error)) return error.message;
  throw error;
}

function criteriaOf({ markdown }: MeasurementDraft): string[] {
  if (!markdown) return ["The run completes, with at least one agent"];
  const hasOwn = hasStatements({ ...markdown, criteria: [] });
  return [
    ...markdown.criteria.map(({ text }) => text),
    ...(hasOwn ? ["A judge finds each assertion of the case true"] : []),
  ];
}

function otherChecksOf({ markdown }: MeasurementDraft): string[] {
  const hasPatterns = markdown?.fixtures.some(({ successPattern }) => successPattern !== null);
  return [
    ...(hasPatterns ? ["The output matches its case's Success Pattern"] : []),
    ...(markdown?.verify ? ["The Verify Command confirms it"] : []),
  ];
}

function warnOfUntriedCases({ markdown, input, text, plannedRuns, settings }: MeasurementDraft): string[] {
  const cases = markdown?.fixtures.length ?? 0;
  if (!input.skill || plannedRuns === 0 || plannedRuns >= cases) return [];
  if (settings.library)
    return [`Some skills have more cases than ${count(plannedRuns, "trial")} can try. Give them more runs.`];
  return [
    `${text.name} has ${count(cases, "case")}, and ${count(plannedRuns, "trial")} cannot try them all. Give it ${cases} runs or more.`,
  ];
}

function stepsOf(draft: MeasurementDraft): MeasurementPlan["steps"] {
  const { markdown, text, input, settings } = draft;
  if (!markdown) return [{ title: "Run", kind: "script", text: text.path ?? text.name }];
  const { subject, setup, verify, cleanup, fixtures } = markdown;
  const stepOf = (title: string, step: Subject | null): MeasurementPlan["steps"] =>
    step ? [{ title, kind: step.kind, text: describeStep(step) }] : [];
  const prompts = fixtures.map(({ id, values }) => `${id}: ${values.prompt ?? ""}`).join("\n");
  const isOfEvals = subject.kind === "agent" && subject.prompt === "${prompt}" && prompts !== "";
  const required = (input.prerequisites ?? []).flatMap((step) => {
    if (step.kind !== "workflow") return step.kind === "note" ? [] : stepOf("Requires", step);
    const own = stepsOf(requiredDraft(draft, step)).filter(({ title }) => title !== "Cleanup");
    return own.map((it) => ({ ...it, title: `Requires ${step.name}: ${it.title}` }));
  });
  const skill =
    input.skill && `${input.skill.path}${settings.withoutSkill ? ", which these trials do without" : ""}`;
  return [
    ...(skill ? [{ title: "Skill", kind: "agent" as const, text: skill }] : []),
    ...stepOf("Run", isOfEvals ? { ...subject, prompt: prompts } : subject),
    ...required,
    ...[...stepOf("Setup", setup), ...stepOf("Verify", verify), ...stepOf("Cleanup", cleanup)],
  ];
}

function describeStep(step: Subject): string {
  switch (step.kind) {
    case "shell":
      return step.command;
    case "agent":
      return step.prompt;
    case "script":
      return [step.script, step.args ?? ""].join(" ").trim();
    case "http": {
      const headers = Object.entries(step.headers).map(([name, value]) => `${name}: ${value}`);
      const poll = step.pollUrl && `Poll: GET ${step.pollUrl}`;
      return [`${step.method} ${step.url}`, ...headers, step.body, poll].filter(Boolean).join("\n");
    }
  }
}

async function planModels(
  ctx: Context,
  draft: MeasurementDraft,
): Promise<Pick<MeasurementPlan, "agents" | "warnings">> {
  const [run] = modelRunsOf(draft);
  // A judge is listed apart, since it takes neither the subject's model nor its access.
  if (!run || isJudgeRun(settingsOf(run.choices))) return { agents: null, warnings: [] };
  const settings = draft.settings.run;
  const models = await loadModelCatalog(ctx);
  const { phases, steps, warnings } = await previewRun(ctx, { ...run, settings, models });
  const { runtime } = settings;
  const used = [...new Set(phases.flatMap((phase) => phase.models))];
  const unpriced = used.filter((name) => name !== null && !models.isPriced(name));
  const { model } = runModel(models, settings);
  const apart = phases.filter(
    (phase) => phase.chosenModel !== null || phase.models.some((other) => other !== model),
  );
  return {
    agents: {
      model,
      phases: apart.map((phase) => ({
        title: phase.title,
        models: phase.models.map((name) => name ?? "no model"),
      })),
      access: settings.access,
      perTrial: taskCallsModel(draft) ? phases.reduce((sum, phase) => sum + phase.agents, 0) : 0,
    },
    warnings: [
      ...warnings,
      ...steps.flatMap(describeTrialSteps),
      ...(runtime === "builtin"
        ? unpriced.map((name) => `${name ?? ""} has no price, so the cap cannot bind it.`)
        : (await checkRuntime(ctx.env, models, { ...settings, runtime, models: used })).warnings),
    ],
  };
}

/** Another model's cost is no guide, so only the same variant's measurements and the same model's runs count. */
async function readCostPerTrial({ db }: Context, draft: MeasurementDraft): Promise<number | null> {
  const { project, text, settings } = draft;
  const where = { projectId: project.id, workflow: text.name, status: "completed" };
  const orderBy = { createdAt: "desc" } as const;
  const last = await db.measurement.findFirst({
    where: { ...where, variant: variantOf(draft) },
    orderBy,
    select: { id: true, figuresJson: true },
  });
  const figures = last && fromStored(figuresSchema, last.figuresJson);
  if (figures && figures.avgCostUsd !== null) {
    // A trial's own cost leaves out its judge, which can be the dearer of the two.
    const spentUsd = isJudged(draft.markdown) ? await readSpentUnder(db, [last.id]) : 0;
    return Math.max(figures.avgCostUsd, spentUsd / Math.max(1, figures.runs));
  }
  const runs = await db.run.findMany({
    where: { ...where, parentId: null, dryRun: false, hasUnpricedUsage: false, agentsStarted: { gt: 0 } },
    orderBy,
    select: { pricedCostUsd: true, settingsJson: true },
    take: COST_HISTORY_RUNS,
  });
  return meanOf(
    runs.filter((run) => settingsOf(run).model === settings.run.model).map((run) => run.pricedCostUsd),
  );
}
