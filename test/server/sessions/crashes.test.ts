import { describe, expect, it, onTestFinished } from "vitest";
import { runWork } from "@/server/runs/run-work";
import { groupSpend } from "@/server/spend/read-spend";
import { approveWork } from "@/server/work/decide";
import { startWorkerProcess } from "@/test/support/cli";
import { fanOut } from "@/test/support/runs";
import { proposing, setUpSessions } from "@/test/support/sessions";
import { driveJob } from "@/worker/drivers/drive-job";
import { startWorker } from "@/worker/start-worker";

const never = new AbortController().signal;
const SLICE = { durationMs: null, drain: never, halt: never, isForeground: false };

/** A process that dies at its first write of an entry which holds `text`. From then on, none of its writes commit. */
function dyingAt(ctx, text: string) {
  let isDead = false;
  const db = ctx.db.$extends({
    query: {
      $allOperations({ model, operation, args, query }) {
        isDead ||=
          model === "SessionEntry" && operation === "createMany" && args.data.bodyJson.includes(text);
        return isDead ? Promise.reject(new Error("The process died")) : query(args);
      },
    },
  });
  return { ...ctx, db, log: ctx.log.child({}, { level: "silent" }) };
}

const lapse = (ctx, id: string) => ctx.db.job.update({ where: { id }, data: { leaseUntil: new Date(0) } });

describe("a crash", () => {
  it("in mid-reply is made good by the next worker, with one whole answer", async () => {
    let calls = 0;
    const respond = () => (calls++ === 0 ? { text: "lost ".repeat(5000), wordDelayMs: 20 } : "Whole.");
    const { ctx, variables, open, view, transcript } = await setUpSessions({ respond, worker: false });
    const doomed = await startWorkerProcess(variables);
    const id = await open("Hello");
    await expect.poll(async () => (await view(id)).session.draft).toContain("lost");
    await doomed.kill();
    await lapse(ctx, id);

    onTestFinished((await startWorker(ctx)).drain);
    expect(await transcript(id)).toEqual(["prompt: Hello", "assistant: Whole."]);
    expect(await groupSpend(ctx.db, ["source"], { source: "lost" })).toMatchObject([{ calls: 1 }]);
  });

  it("between a proposal and its tool result leaves one run and one card", async () => {
    const { ctx, open, transcript, chatRequests } = await setUpSessions({
      respond: proposing(fanOut(1)),
      worker: false,
    });
    const id = await open("Run a workflow");
    await driveJob(dyingAt(ctx, '"role":"tool"'), id, SLICE);
    const [run] = await ctx.db.run.findMany();
    await lapse(ctx, id);
    await driveJob(ctx, id, SLICE);

    expect((await transcript(id)).slice(1)).toEqual([
      "call: workflow_propose",
      "card",
      "result: workflow_propose",
      "assistant: The plan is ready.",
    ]);
    expect(await ctx.db.run.count()).toBe(1);
    expect(chatRequests()[1].toolResults[0].output).toContain(`Proposed as ${run.id}`);
  });

  it("between a run's end and its report undoes the end, so that both happen once", async () => {
    const { ctx, open, entries, read, timesAsked, transcript } = await setUpSessions({
      respond: proposing(fanOut(1)),
      worker: false,
    });
    const id = await open("Run a workflow");
    await driveJob(ctx, id, SLICE);
    const [{ subjectId: runId }] = await entries(id, "card");
    await approveWork(ctx, runWork, { id: runId });

    await driveJob(dyingAt(ctx, '"type":"report"'), runId, SLICE);
    expect(await read(runId)).toMatchObject({ status: "running", agents: { answered: 1 } });
    await lapse(ctx, runId);
    await driveJob(ctx, runId, SLICE);
    expect(await entries(id, "report")).toHaveLength(1);

    // The worker that ended the run is gone too. The wake is in the database, where any other finds it.
    onTestFinished((await startWorker(ctx)).drain);
    expect((await transcript(id)).slice(-3)).toEqual([
      "assistant: The plan is ready.",
      "report",
      "assistant: I have read the report.",
    ]);
    expect(timesAsked("task 0")).toBe(1);
  });
});
