import type { ReactNode } from "react";
import { Code } from "@/app/_ui/code-block";
import { Fact } from "@/app/_ui/facts";
import type { WorktreeSetup } from "@/server/core/project-settings";

/** What a plan's worktrees get besides the commit's files. Its approver approves that too. */
export function SetupFact({ setup: { command, copy } }: { setup: WorktreeSetup }): ReactNode {
  if (!command && copy.length === 0) return null;
  return (
    <Fact label="Worktree setup">
      {copy.length > 0 && <p>Copies {copy.join(", ")} into each new worktree.</p>}
      {command && (
        <p>
          Runs <Code>{command}</Code> in each new worktree.
        </p>
      )}
    </Fact>
  );
}
