import type { Tx } from "@/server/platform/database";
import { hasOwnCheckout, type RunSettings, settingsOf } from "@/server/runs/run-settings";

/**
 * The branch that a rerun's own checkout starts from. A rerun in your folder finds the earlier edits there, and
 * this gives one in a worktree the same. After a new commit there is none, and agents that edited are asked again.
 */
export async function seedBranch(db: Tx, settings: RunSettings): Promise<string | null> {
  if (settings.from === undefined || settings.incremental || !hasOwnCheckout(settings)) return null;
  const earlier = await db.run.findUnique({
    where: { id: settings.from },
    select: { branch: true, settingsJson: true, project: { select: { gitUrl: true } } },
  });
  if (earlier?.project.gitUrl !== null) return null;
  return settingsOf(earlier).checkout?.commit === settings.checkout?.commit ? earlier.branch : null;
}
