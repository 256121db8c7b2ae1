import { type ConnectionTest, testConnection } from "@/server/models/connection-test";
import type { Context } from "@/server/platform/platform";
import { recordSpend, UnrecordedSpend } from "./record-spend";

/** A test belongs to no project. It counts for whoever asked, but no cap holds it back. */
export async function testModel(
  ctx: Context,
  input: Parameters<typeof testConnection>[1],
): Promise<ConnectionTest> {
  const spend = new UnrecordedSpend();
  const test = await testConnection(ctx, input, (model, usage) => spend.add("test", model, usage));
  const account = {
    ...{ workId: "model-test", projectId: "", parentId: null, workflow: "" },
    ...{ personId: ctx.actor.id, personName: ctx.actor.name },
  };
  for (const entry of spend.entries) await ctx.db.$transaction((tx) => recordSpend(tx, account, entry));
  return test;
}
