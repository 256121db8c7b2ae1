import { expect, it } from "vitest";
import { describeInBrowser, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { workflowMd } from "@/test/support/measurements";
import { startModelServer } from "@/test/support/model-server";
import { fanOut, script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

const FILES = {
  "a/workflow.md": workflowMd("echo first"),
  "b/workflow.md": workflowMd("echo second", {
    "Success Criteria": 'Any of:\n\n- Exit code 0\n- Output contains "posted"',
    "Verify Command": 'test "$MUSTER_TRIAL" = 1 || exit 7',
  }),
};

describeInBrowser("figures", () => {
  it("say what they cover", async () => {
    const model = await startModelServer(({ model }) => ({
      text: "ok",
      usage: { costUsd: model === "large" ? 3 : 1 },
    }));
    const server = await startDashboard({ variables: model.variables });
    const { id: projectId, slug } = await server.call("projects.add", { location: scratchRepository(FILES) });
    const finish = async (kind: string, { id }: { id: string }) => {
      await expect.poll(async () => (await server.call(`${kind}.get`, { id })).status).not.toBe("running");
      return id;
    };
    const start = async (kind: string, proposal: object) =>
      finish(kind, await server.call(`${kind}.propose`, { projectId, approve: true, ...proposal }));
    const [twin, models, run] = await Promise.all([
      start("measurements", { workflow: { name: "b" }, runs: 2 }),
      start("measurements", {
        workflow: { script: script(fanOut(1)) },
        runs: 1,
        models: ["local/large", "local/small"],
      }),
      start("runs", { workflow: { script: script(fanOut(2)) }, options: { maxAgents: 1 } }),
    ]);
    await finish("runs", await server.call("runs.resume", { id: run, options: { maxAgents: 2 } }));
    const page = await openPage(server);

    await visit(page, `/measurements/${models}`);
    await page.getByText("spent $3.00, and the 2 measurements together $4.00 of $25.00").waitFor();
    await visit(page, `/runs/${run}`);
    await page.getByText("add up over all 2 attempts").waitFor();
    await visit(page, `/p/${slug}/workflows`);
    await page.getByText("The rank counts unverified trials as not passed").waitFor();

    await visit(page, `/p/${slug}/workflows/post?tab=reliability`);
    await page.locator(".recharts-line-dot").first().hover({ force: true });
    await page.getByText("1 of 1 trial passed, and 1 more unverified").waitFor();
    const buffer = Buffer.from(JSON.stringify({ workflow: "review", passed: 1, failed: 1 }));
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "baseline.json", mimeType: "application/json", buffer });
    await page.getByText('The file was made for "review", not for "post"').waitFor();

    await visit(page, `/measurements/${twin}`);
    await page.getByRole("button", { name: "Measure again" }).click();
    await page.getByRole("button", { name: "Review plan" }).click();
    await page.getByText("Any one of:").waitFor();
    await page.getByText("echo second").waitFor();
  });
});
