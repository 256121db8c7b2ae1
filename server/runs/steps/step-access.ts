import type { RunSettings } from "@/server/runs/run-settings";

/** Why a run may not call `shell()`, or null if it may. A dry run and a plan refuse it too. */
export function shellRefusal({ access }: Pick<RunSettings, "access">): string | null {
  if (access === "shell") return null;
  return `shell() needs shell access, and this run has ${access} access. Choose shell access on the plan, or pass --access shell.`;
}
