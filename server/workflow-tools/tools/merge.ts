import { z } from "zod";
import { mergeOptionsSchema } from "@/server/core/merges/merge-view";
import { proposeMerge } from "@/server/merges/propose-merge";
import { defineTool, idInput } from "@/server/workflow-tools/define-tool";
import { answerForMerge } from "@/server/workflow-tools/merge-answer";
import { findWork } from "@/server/workflow-tools/work";

const { into, check, resolve, only, except } = mergeOptionsSchema.shape;

export const mergeTool = defineTool({
  name: "workflow_merge",
  title: "Propose a merge",
  effect: "adds",
  description: `Proposes to make one branch of the branches that a run's agents left in worktrees. It names the changes that conflict and those that the check fails with, and leaves them out. It never touches the user's checkout.

Nothing runs until a person approves the plan, and you cannot approve it. workflow_status, workflow_wait and workflow_stop take the id that this returns.`,
  input: z.object({
    id: idInput.describe("The run's id"),
    into: into.describe("A new branch, or one to build on that is not checked out. Default: a new one"),
    check: check.describe("A shell command that must pass on the result, such as the project's tests"),
    resolve: resolve.describe("Let an agent settle conflicts, which costs money"),
    only: only.describe("Take only these changes, by label or branch"),
    except: except.describe("Leave these out"),
  }),

  async run(ctx, scope, { id: runId, only, ...options }) {
    await findWork(ctx, scope, runId);
    // Models fill a list that they mean to leave out with an empty one.
    const proposal = { ...options, runId, only: only?.length ? only : undefined, sessionId: scope.sessionId };
    return answerForMerge(ctx, scope, (await proposeMerge(ctx, proposal)).id);
  },
});
