/** What the operations on runs and on measurements share. */
import { z } from "zod";
import { MusterError } from "@/server/core/errors";
import type { Json } from "@/server/core/json";
import { runOptionsSchema } from "@/server/core/runs/run-options";
import type { WorkKind } from "@/server/core/work/work-kind";
import { KINDS } from "@/server/kinds/kinds";
import type { Context } from "@/server/platform/platform";
import { chooseProject } from "@/server/projects/choose-project";
import { approveWork, declineWork } from "@/server/work/decide";
import { stopWork } from "@/server/work/stop";
import { type Answer, defineOperation, type Operation } from "./operation";

export const NO_INPUT = z.strictObject({});

export const nameSchema = z.string().regex(/^[^\0]{1,4000}$/, "Give 1 to 4,000 characters.");

const optionsSchema = z.strictObject(runOptionsSchema.shape).optional();

export const proposalShape = {
  project: nameSchema.optional().describe("Its name or id. Needed only if the server has several"),
  args: (z.unknown() as z.ZodType<Json>).optional().describe("The workflow's input: any JSON"),
  options: optionsSchema,
  approve: z.boolean().optional().describe("Start at once. Without it, the plan awaits approval"),
};

export const pageShape = {
  project: nameSchema.optional().describe("Its name or id. Left out, the list spans all projects"),
  workflow: nameSchema.optional(),
  limit: z.coerce.number().int().min(1).max(200).default(50),
  cursor: nameSchema.optional().describe("The Next-Cursor header of the page before"),
};

export function projectIdOf({ db }: Context, project: string | undefined): Promise<string> {
  return chooseProject(db, project, 'as "project"');
}

export async function projectFilter(ctx: Context, project: string | undefined): Promise<string | undefined> {
  return project === undefined ? undefined : projectIdOf(ctx, project);
}

export async function isStored({ db }: Context, kind: WorkKind, id: string): Promise<boolean> {
  const where = { id };
  return (await (kind === "run" ? db.run.count({ where }) : db.measurement.count({ where }))) > 0;
}

/** An unknown cursor would give an empty page, which reads as the end of the list. */
async function checkCursor(ctx: Context, kind: WorkKind, cursor: string | undefined): Promise<void> {
  if (cursor === undefined || (await isStored(ctx, kind, cursor))) return;
  throw new MusterError("invalid-input", `This cursor names no ${kind}. Start again from the first page.`);
}

interface PageFilter<Status> {
  projectId?: string;
  workflow?: string;
  status?: Status;
  limit: number;
  cursor?: string;
}

export function listOperation<Status extends string, Entry extends z.ZodType>(
  kind: WorkKind,
  statuses: readonly Status[],
  entry: Entry,
  list: (ctx: Context, filter: PageFilter<Status>) => Promise<Answer<z.input<Entry>[]>>,
): Operation {
  return defineOperation(
    {
      ...{ name: `list${titleOf(kind)}s`, method: "GET", path: `/${kind}s`, isPaged: true },
      summary: `List ${kind}s, newest first`,
      input: z.strictObject({ ...pageShape, status: z.enum(statuses).optional() }),
      output: z.array(entry),
    },
    async (ctx, { input: { project, ...filter } }) => {
      await checkCursor(ctx, kind, filter.cursor);
      return list(ctx, { ...filter, projectId: await projectFilter(ctx, project) });
    },
  );
}

function titleOf(kind: WorkKind): string {
  return kind.charAt(0).toUpperCase() + kind.slice(1);
}

/** Read, approve, decline and stop. Each answers with the work as it is afterwards. */
export function workOperations<Output extends z.ZodType>(
  kind: WorkKind,
  output: Output,
  read: (ctx: Context, input: { id: string }) => Promise<z.input<Output>>,
): Operation[] {
  const work = KINDS[kind];
  const [title, path] = [titleOf(kind), `/${kind}s/{id}`];
  const action = <Input extends z.ZodObject>(
    verb: string,
    summary: string,
    input: Input,
    act: (ctx: Context, id: string, input: z.output<Input>) => Promise<unknown>,
  ): Operation =>
    defineOperation(
      { name: verb + title, method: "POST", path: `${path}/${verb}`, summary, input, output },
      async (ctx, call) => {
        await act(ctx, call.id, call.input);
        return { body: await read(ctx, call) };
      },
    );
  return [
    defineOperation(
      { name: `get${title}`, method: "GET", path, summary: `Read a ${kind}`, input: NO_INPUT, output },
      async (ctx, call) => ({ body: await read(ctx, call) }),
    ),
    action("approve", "Approve its plan", z.strictObject({ options: optionsSchema }), (ctx, id, input) =>
      approveWork(ctx, work, { id, ...input }),
    ),
    action("decline", "Decline its plan", NO_INPUT, (ctx, id) => declineWork(ctx, work, { id })),
    action("stop", `Stop a ${kind}`, NO_INPUT, (ctx, id) => stopWork(ctx, work, { id })),
  ];
}
