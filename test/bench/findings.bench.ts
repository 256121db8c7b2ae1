import { expect, test } from "vitest";
import { describeInBrowser, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { manyFindings } from "@/test/support/findings";
import { startModelServer } from "@/test/support/model-server";
import { scratchRepository } from "@/test/support/scratch";
import { report } from "./support";

const FRAMES = 200;
const ROUNDS = 10;

async function measureTable(amount: number) {
  const server = await startDashboard({ variables: (await startModelServer()).variables });
  const { files, workflow } = manyFindings(amount);
  const { id: projectId } = await server.call("projects.add", { location: scratchRepository(files) });
  const { id } = await server.call("runs.propose", { projectId, workflow, approve: true });
  const page = await openPage(server);
  await visit(page, `/runs/${id}`);
  const table = page.getByRole("group", { name: "Findings" });
  await table.waitFor();
  const session = await page.context().newCDPSession(page);
  // The thread's own CPU time, which other work on the machine does not inflate.
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busyMs = async () =>
    1000 *
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const eachOf = async (times: number, work: () => Promise<unknown>) => {
    const before = await busyMs();
    await work();
    return ((await busyMs()) - before) / times;
  };
  const repeat = (times: number, act: string) =>
    eachOf(times, () =>
      page.evaluate(`(async () => {
        const table = document.querySelector("[role=group][aria-label=Findings]");
        for (let i = 0; i < ${times}; i++) { ${act}; await new Promise(requestAnimationFrame); }
      })()`),
    );
  const scrollMs = await repeat(FRAMES, "table.scrollTop += i % 60 < 30 ? 100 : -100");
  const sortMs = await repeat(ROUNDS, `table.querySelectorAll("th button")[1].click()`);
  const rows = await table.getByRole("row").count();
  expect(rows).toBeGreaterThan(5);
  await page.close();
  return { scrollMs, sortMs, rows };
}

describeInBrowser("findings", () => {
  test("5,000 in a table", async () => {
    const [small, large] = [await measureTable(100), await measureTable(5000)];
    report("Rows in the DOM for 5,000 findings", large.rows, 99, "");
    report(
      "CPU ms for a frame of scrolling",
      large.scrollMs,
      16,
      `${small.scrollMs.toFixed(1)} ms with 100.`,
    );
    report("CPU ms for a sort by title", large.sortMs, 100, `${small.sortMs.toFixed(1)} ms with 100.`);
  });
});
