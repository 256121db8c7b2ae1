import type { ApiInputs } from "@/app/_client/trpc";
import type { Project } from "@/app/_client/workspace";
import type { Access } from "@/server/core/agents/access";
import {
  type ProjectSettings,
  projectSettingsSchema,
  type RuntimeName,
} from "@/server/core/project-settings";

/** A project as its form holds it: flat, with amounts and lists as the text that was typed. */
export interface Draft {
  name: string;
  path: string;
  model: string | null;
  runtime: RuntimeName;
  access: Access;
  maxCostUsd: string;
  dailyCostUsd: string;
  requireSecondApprover: boolean;
  retentionDays: string;
  variables: string;
  writablePaths: string;
  network: boolean;
  privateAddresses: boolean;
  hideCredentials: boolean;
  allowedCredentials: string;
  command: string;
  copy: string;
  allMcpServers: boolean;
  mcpServers: string;
}

export type DraftErrors = Partial<Record<string, string>>;

export function toDraft({ name, path, settings }: Project): Draft {
  const { model, runtime, access, requireSecondApprover, grants, worktree, mcpServers } = settings;
  return {
    name,
    path: path ?? "",
    model,
    runtime,
    access,
    maxCostUsd: String(settings.maxCostUsd ?? ""),
    dailyCostUsd: String(settings.dailyCostUsd ?? ""),
    requireSecondApprover,
    retentionDays: String(settings.retentionDays ?? ""),
    variables: grants.variables.join("\n"),
    writablePaths: grants.writablePaths.join("\n"),
    network: grants.network,
    privateAddresses: grants.privateAddresses,
    hideCredentials: grants.hideCredentials,
    allowedCredentials: grants.allowedCredentials.join("\n"),
    command: worktree.command,
    copy: worktree.copy.join("\n"),
    allMcpServers: mcpServers === null,
    mcpServers: mcpServers?.join("\n") ?? "",
  };
}

/** The update that makes `project` match `draft`, or what is wrong with each field. */
export function toUpdate(
  project: Project,
  draft: Draft,
): { update: ApiInputs["projects"]["update"] } | { errors: DraftErrors } {
  const settings = toSettings(project.settings, draft);
  const issues = projectSettingsSchema.safeParse(settings).error?.issues;
  if (issues) {
    const fieldOf = (path: PropertyKey[]): string => String(path.findLast((key) => typeof key === "string"));
    return { errors: Object.fromEntries(issues.map(({ path, message }) => [fieldOf(path), message])) };
  }
  const path = draft.path === (project.path ?? "") ? undefined : draft.path;
  return { update: { id: project.id, name: draft.name, path, settings } };
}

function toSettings(current: ProjectSettings, draft: Draft): ProjectSettings {
  const { model, runtime, access, requireSecondApprover, network, privateAddresses, command } = draft;
  return {
    ...current,
    model,
    runtime,
    access,
    maxCostUsd: toAmount(draft.maxCostUsd),
    dailyCostUsd: toAmount(draft.dailyCostUsd),
    requireSecondApprover,
    retentionDays: toAmount(draft.retentionDays),
    grants: {
      variables: toList(draft.variables),
      writablePaths: toList(draft.writablePaths),
      network,
      privateAddresses,
      hideCredentials: draft.hideCredentials,
      allowedCredentials: toList(draft.allowedCredentials),
    },
    worktree: { command, copy: toList(draft.copy) },
    mcpServers: draft.allMcpServers ? null : toList(draft.mcpServers),
  };
}

function toAmount(text: string): number | null {
  return text.trim() === "" ? null : Number(text);
}

function toList(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
