import { PROGRAMS } from "@/server/core/agents/runtimes";
import type { RuntimeName } from "@/server/core/project-settings";
import type { AgentProfile } from "@/server/definitions/workflows/profiles";

const CODEX_ALWAYS_HAS = ["read_file", "list_files", "search_files", "shell"];
const WRITING_TOOLS = ["write_file", "edit_file"];

/** All that a profile asks for and does not get on this runtime. `profile` is null when there is none by that name. */
export function profileWarnings(name: string, profile: AgentProfile | null, runtime: RuntimeName): string[] {
  if (!profile)
    return [
      `There is no agent profile "${name}", so the default one is used. Add it to .claude/agents to change that.`,
    ];
  const caveats = [...(profile.caveats ?? []), ...runtimeCaveats(profile, runtime)];
  return caveats.map((caveat) => `The profile "${name}": ${caveat}`);
}

function runtimeCaveats(profile: AgentProfile, runtime: RuntimeName): string[] {
  if (runtime === "builtin") return [];
  const { label } = PROGRAMS[runtime];
  const kept = toolsKeptBy(runtime, profile);
  return [
    ...(kept.length > 0 ? [`${label} cannot withhold ${kept.join(", ")} from it.`] : []),
    ...(profile.omitsProjectInstructions ? [`${label} still reads the project's instruction files.`] : []),
  ];
}

/** The withheld tools whose like the program gives anyway. */
function toolsKeptBy(
  runtime: RuntimeName,
  { access, toolNames, withheldProgramTools }: AgentProfile,
): string[] {
  const has = (name: string): boolean =>
    toolNames?.includes(name) ?? (access !== "read" || !isChanging(name));
  // OpenCode has one permission for both ways to write. Codex has a sandbox that can write or cannot.
  const writesWith = runtime === "codex" ? [...WRITING_TOOLS, "shell"] : WRITING_TOOLS;
  const given = [
    ...(runtime === "codex" ? CODEX_ALWAYS_HAS : []),
    ...(runtime !== "claude" && writesWith.some(has) ? WRITING_TOOLS : []),
  ];
  const keepsSkills = runtime === "codex" && withheldProgramTools?.includes("skill");
  return [...given.filter((name) => !has(name)), ...(keepsSkills ? ["skills"] : [])];
}

function isChanging(name: string): boolean {
  return name === "shell" || WRITING_TOOLS.includes(name);
}
