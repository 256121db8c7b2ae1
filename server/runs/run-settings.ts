import { z } from "zod";
import { ACCESS_LEVELS } from "@/server/core/agents/access";
import { MusterError } from "@/server/core/errors";
import { pinnedRefSchema } from "@/server/core/runs/pinned-ref";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import type { RunOptions } from "@/server/core/runs/run-options";
import { givenAnswersSchema } from "@/server/core/runs/given-answers";
import { pinnedTaskSchema } from "./pinned-task";
import { hiddenFilesSchema } from "@/server/projects/files/hidden-files";
import { mcpServerConfigSchema } from "@/server/projects/mcp-config";
import { fromStored, storedObject, storedTexts } from "@/server/core/stored";
import { checkoutSchema } from "@/server/platform/git";
import { runArtifactsSchema } from "./run-artifacts";
import { tuningSchema } from "@/server/core/tuning/search-view";

/** All that a run was approved with, besides its text, its args and its caps. Later settings change none of it. */
export const runSettingsSchema = storedObject({
  model: z.string().nullable(),
  /** Nobody chose `model`: it is Muster's default, which an outside runtime may replace with its own. */
  isModelDefault: z.boolean().optional(),
  phaseModels: storedTexts,
  tuning: tuningSchema.optional(),
  runtime: z.enum(RUNTIME_NAMES),
  access: z.enum(ACCESS_LEVELS),
  concurrency: z.number(),
  idleTimeoutMs: z.number(),
  deadlineMs: z.number(),
  maxTurns: z.number(),
  tokenBudget: z.number().nullable(),
  waitForQuotaMs: z.number().optional(),
  /** Where the script was read from, which also decides its style. */
  scriptPath: z.string().nullable(),
  /** That file held other text when the run was proposed, as it does for a run from the editor. */
  wasUnsaved: z.boolean().default(false),
  /** The host that has its files, or null when any worker can get them. */
  host: z.string().nullable(),
  /** Where agents work, when that is not the project's own folder. */
  directory: z.string().nullable(),
  checkout: checkoutSchema.nullable(),
  /** Agents work in a checkout of the run's own, as they also do with a `ref`. */
  inWorktree: z.boolean().optional(),
  /** What `checkout` was taken from, when that is not the project's own. Nothing in it may instruct an agent. */
  ref: pinnedRefSchema.optional(),
  grants: storedObject({
    variables: z.array(z.string()),
    writablePaths: z.array(z.string()),
    network: z.boolean(),
    privateAddresses: z.boolean(),
    hideCredentials: z.boolean().default(false),
    allowedCredentials: z.array(z.string()).default([]),
  }),
  worktree: storedObject({ command: z.string(), copy: z.array(z.string()) }),
  mcpServers: z.array(mcpServerConfigSchema),
  /** What could not be used of .mcp.json. */
  mcpWarnings: z.array(z.string()).default([]),
  /** Nobody watches it, as with scheduled work, so permission requests are denied at once. */
  isUnattended: z.boolean().optional(),
  /** The run whose answers it takes, and the labels, phases or ids of the agents that it asks again. */
  from: z.string().optional(),
  redo: z.array(z.string()).optional(),
  /** It takes an earlier answer only where all that the agent saw is still the same. */
  incremental: z.boolean().optional(),
  hidden: hiddenFilesSchema.optional(),
  /** For a dry run, what calls give in place of placeholders, by label. */
  answers: givenAnswersSchema.optional(),
  /** Set when the run is one step of a workflow.md, and no script of the user's. */
  task: pinnedTaskSchema.optional(),
  artifacts: runArtifactsSchema.optional(),
  /** A cost cap on the sum of all runs that have one of these parents. */
  sharedCap: storedObject({ parentIds: z.array(z.string()), maxCostUsd: z.number() }).optional(),
});
export type RunSettings = z.infer<typeof runSettingsSchema>;

export function settingsOf(run: { settingsJson: string }): RunSettings {
  return fromStored(runSettingsSchema, run.settingsJson);
}

/** Whether it was asked to keep out of the project's folder. A git URL's runs always do. */
export function hasOwnCheckout({ inWorktree, ref }: Pick<RunSettings, "inWorktree" | "ref">): boolean {
  return inWorktree === true || ref !== undefined;
}

export interface Choices {
  settingsJson: string;
  maxAgents: number;
  maxCostUsd: number | null;
}

/** For work that cannot choose where it works. */
export function withoutPlace({ ref, inWorktree, shownCommit, ...options }: RunOptions): RunOptions {
  if (!ref && !inWorktree) return options;
  throw new MusterError(
    "invalid-input",
    "Only a run takes ref or inWorktree. A measurement has its own worktree option, and muster compare --base --head measures two commits.",
  );
}

/** The columns of a run after someone's choices. `phaseModels`, when given, replaces the whole map. */
export function withOptions(run: Choices, options: RunOptions): Choices {
  const { maxAgents = run.maxAgents, maxCostUsd = run.maxCostUsd, ...rest } = withoutPlace(options);
  const chosen = Object.entries<unknown>(rest).filter(([, value]) => value !== undefined);
  if (options.model !== undefined) chosen.push(["isModelDefault", false]);
  return {
    settingsJson: JSON.stringify({ ...settingsOf(run), ...Object.fromEntries(chosen) }),
    maxAgents,
    maxCostUsd,
  };
}
