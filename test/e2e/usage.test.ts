import fs from "node:fs";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { commandLine } from "@/test/support/cli";
import { startDashboard } from "@/test/support/dashboard";
import { badRequest, startModelServer } from "@/test/support/model-server";
import { scrubbedVariables } from "@/test/support/platform";
import { fanOut, script } from "@/test/support/runs";
import { scratchFolder, scratchRepository } from "@/test/support/scratch";
import { keepWithinOneDay } from "@/test/support/utc-day";

describeInBrowser("usage", () => {
  it("shows who spent what, takes a budget that then binds, and shows how real runs ended", async () => {
    await keepWithinOneDay();
    const model = await startModelServer(({ prompt }) =>
      prompt === "task 2" ? badRequest() : { text: "ok", usage: { input: 100_000, output: 0 } },
    );
    const server = await startDashboard({ variables: model.variables });
    const project = await server.call("projects.add", { location: scratchRepository(), name: "Demo" });
    await server.call("models.setPrice", { model: "local/test-model", input: 1, output: 0 });
    const run = async (agents: number, status: string, options = {}) => {
      const proposal = { projectId: project.id, workflow: { script: script(fanOut(agents)) }, options };
      const { id } = await server.call("runs.propose", { ...proposal, approve: true });
      await expect.poll(async () => (await server.call("runs.get", { id })).status).toBe(status);
    };
    await run(2, "completed");
    await run(3, "partial");
    await run(1, "completed", { model: "local/unpriced" });

    const page = await openPage(server);
    await visit(page, "/usage");
    await page.getByRole("row", { name: /Test owner.*\$0\.40 \+ unknown/ }).waitFor();
    await page.getByLabel("Group by").selectOption("model");
    await page.getByRole("row", { name: /local\/unpriced.*unknown/ }).waitFor();
    const downloaded = page.waitForEvent("download");
    await page.getByRole("button", { name: "Download CSV" }).click();
    const csv = fs.readFileSync(await (await downloaded).path(), "utf8");
    expect(csv).toContain("local/test-model,0.4,0.4,400000,");

    await page.getByRole("button", { name: "Set a budget" }).click();
    await page.getByLabel("Each month (USD)").fill("0.5");
    await page.keyboard.press("Escape");
    await page.getByText("What you entered is not saved").waitFor();
    await page.getByRole("button", { name: "Save budget" }).click();
    await page.getByText("The project Demo has spent $0.40 of its monthly budget of $0.50").waitFor();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await expectAccessible(page);
    await run(2, "paused");

    await visit(page, "/p/demo");
    await page.getByRole("alert").getByText("has reached its monthly budget").waitFor();
    await page.getByRole("link", { name: "Workflows", exact: true }).click();
    const realRuns = page.getByRole("table", { name: "Real runs" });
    await realRuns
      .getByRole("row", { name: /demo.*67% 2 of 3/ })
      .getByRole("link")
      .click();
    await page.getByRole("row", { name: "The provider failed 1 1" }).waitFor();
    await expectAccessible(page);

    const { token } = await server.call("tokens.create", { role: "viewer" });
    const muster = commandLine(scratchFolder(), scrubbedVariables({ MUSTER_TOKEN: token }));
    expect((await muster("usage", "--by", "Project,model", "--server", server.url)).json).toMatchObject([
      { project: "Demo", model: "local/test-model", costUsd: 0.5, inputTokens: 500_000, outputTokens: 0 },
      { model: "local/unpriced", costUsd: null },
    ]);
    const reliability = await muster("reliability", "demo", "--server", server.url, "--project", "demo");
    expect(reliability.json).toMatchObject([{ runs: 3, completed: 2, paused: 1 }]);
  });
});
