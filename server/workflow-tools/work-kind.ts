import type { Context } from "@/server/platform/platform";
import type { ToolAnswer, ToolScope } from "./define-tool";

/** What workflow_status, workflow_wait and workflow_stop need of one kind of work. */
export interface WorkKind {
  /** Cheap, since a wait polls it. Pending work awaits approval or is under way. */
  look(ctx: Context, id: string): Promise<{ projectId: string; isPending: boolean }>;
  describe(ctx: Context, scope: ToolScope, id: string): Promise<ToolAnswer>;
  stop(ctx: Context, input: { id: string }): Promise<unknown>;
}
