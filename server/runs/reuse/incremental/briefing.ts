import { type Access, allows, lowerAccess } from "@/server/core/agents/access";
import { BUILT_IN_TOOLS, parametersOf, type ToolDeclaration } from "@/server/core/agents/tool-declarations";
import { contentHash } from "@/server/core/runs/replay-key";
import type { AgentProfile } from "@/server/definitions/workflows/profiles";
import type { WantedCall } from "@/server/runs/reuse/answer-finder";
import type { RunSettings } from "@/server/runs/run-settings";
import type { Briefing } from "./seen";

const declarationHashes = new Map<ToolDeclaration, string>();

export function accessOf(settings: RunSettings, profile: AgentProfile | null): Access {
  return lowerAccess(settings.access, profile?.access ?? "shell");
}

/** An agent that cannot write is as good as isolated, so it needs no git. */
export function needsWorktree(settings: RunSettings, { request, profile }: Omit<WantedCall, "key">): boolean {
  if (!(request.isolation ?? profile?.isolation)) return false;
  return accessOf(settings, profile) !== "read" || settings.checkout !== null;
}

export function offeredTools(settings: RunSettings, profile: AgentProfile | null): ToolDeclaration[] {
  const access = accessOf(settings, profile);
  return BUILT_IN_TOOLS.filter(
    ({ name, needs }) => allows(access, needs) && (profile?.toolNames?.includes(name) ?? true),
  );
}

export function briefingOf(
  settings: RunSettings,
  { request, profile, model, sourceId }: Omit<WantedCall, "key">,
  { projectInstructions, offer }: { projectInstructions: string; offer: string },
): Briefing {
  const tools = offeredTools(settings, profile).map(declarationHash);
  return {
    runtime: settings.runtime,
    model,
    sourceId,
    profile: contentHash([profile?.instructions ?? "", request.effort ?? profile?.effort]),
    tools: contentHash([accessOf(settings, profile), tools, profile?.withheldProgramTools]),
    instructionFiles: contentHash(profile?.omitsProjectInstructions ? "" : projectInstructions),
    offer,
  };
}

/** A sentence on the first difference, or null when there is none. */
export function briefingChange(before: Briefing, now: Briefing): string | null {
  if (before.runtime !== now.runtime) return `The runtime changed from ${before.runtime} to ${now.runtime}.`;
  if (before.model !== now.model)
    return `The model changed from ${before.model ?? "the default"} to ${now.model ?? "the default"}.`;
  if (before.sourceId !== now.sourceId) return "The agent that it forks has another answer now.";
  if (before.profile !== now.profile) return "Its profile changed.";
  if (before.tools !== now.tools) return "Its access or its tools changed.";
  if (before.instructionFiles !== now.instructionFiles)
    return "The project's instruction files or skills changed.";
  return before.offer === now.offer ? null : "Its MCP tools or Muster's own instructions changed.";
}

function declarationHash(tool: ToolDeclaration): string {
  const hash = declarationHashes.get(tool) ?? contentHash([tool.name, tool.description, parametersOf(tool)]);
  declarationHashes.set(tool, hash);
  return hash;
}
