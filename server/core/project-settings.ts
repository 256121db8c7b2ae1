import { z } from "zod";
import { ACCESS_LEVELS } from "./agents/access";

export const RUNTIME_NAMES = ["builtin", "opencode", "claude", "codex"] as const;
export type RuntimeName = (typeof RUNTIME_NAMES)[number];

const shortText = z.string().trim().min(1).max(1000);
const list = z.array(shortText).max(100).default([]);

/** What a project allows agents beyond their access level. A plan pins a copy, which its approver sees. */
export const grantsSchema = z.object({
  /** Names of environment variables that commands may see. */
  variables: z
    .array(z.string().regex(/^[A-Za-z_]\w*$/, "Give a variable's name, such as NPM_TOKEN, not its value."))
    .max(100)
    .default([]),
  writablePaths: list,
  network: z.boolean().default(true),
  /** Lets web_fetch reach private and loopback addresses. */
  privateAddresses: z.boolean().default(false),
  /** Hides the usual credential stores. A project is added with it on, and those from before it existed have it off. */
  hideCredentials: z.boolean().default(false),
  /** Stores, or parts of them, that stay in view. */
  allowedCredentials: z
    .array(
      shortText.regex(/^~?\/[^*]+$/, "Give a path that starts with ~/ or /, such as ~/.npmrc, with no *."),
    )
    .max(100)
    .default([]),
});
export type Grants = z.infer<typeof grantsSchema>;

export const worktreeSetupSchema = z.object({
  command: z.string().trim().max(4000).default(""),
  /** Ignored files and folders to copy in, such as node_modules or .env. */
  copy: list,
});
export type WorktreeSetup = z.infer<typeof worktreeSetupSchema>;

const DEFAULT_COST_CAP_USD = 25;

export const projectSettingsSchema = z.object({
  model: shortText.nullable().default(null),
  runtime: z.enum(RUNTIME_NAMES).default("builtin"),
  access: z.enum(ACCESS_LEVELS).default("shell"),
  maxCostUsd: z.number().positive().nullable().default(DEFAULT_COST_CAP_USD),
  dailyCostUsd: z.number().positive().nullable().default(null),
  requireSecondApprover: z.boolean().default(false),
  /** Ended runs are erased after this long. Null keeps them. */
  retentionDays: z.int("Give a whole number of days.").min(1).max(36_500).nullable().default(null),
  grants: grantsSchema.prefault({}),
  worktree: worktreeSetupSchema.prefault({}),
  /** Servers of the project's .mcp.json that agents get. Null gives them all. */
  mcpServers: z.array(shortText).max(100).nullable().default(null),
});
export type ProjectSettings = z.infer<typeof projectSettingsSchema>;
