import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { startModelServer } from "@/test/support/model-server";
import { agentRow, button, expectStatus } from "@/test/support/run-page";
import { echo, script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

const START = `const notes = await parallel(["a", "b"].map((name) => () => agent("read " + name, { phase: "Read" })));
const verdict = await agent("judge " + args, { label: "verdict", phase: "Judge" });`;

describeInBrowser("a failed run's page", () => {
  it("mends the script and the args, pays only for what differs, and asks an agent or a phase again", async () => {
    const model = await startModelServer(echo);
    const server = await startDashboard({ variables: model.variables });
    const project = await server.call("projects.add", { location: scratchRepository(), name: "Demo" });
    const workflow = { script: script(`${START}\nreturn verdcit;`) };
    const first = await server.call("runs.propose", {
      projectId: project.id,
      workflow,
      argsText: "style",
      approve: true,
    });
    const page = await openPage(server);
    await visit(page, `/runs/${first.id}`);
    await expectStatus(page, "Failed");

    await button(page, "Edit and rerun").click();
    await page.getByRole("textbox", { name: "Script" }).fill(script(`${START}\nreturn verdict;`));
    expect(await page.getByLabel("Args").inputValue()).toBe("style");
    await page.getByLabel("Args").fill("safety");
    await expectAccessible(page);
    await button(page, "Review plan").click();
    await page.getByText(/expects to take 2 earlier answers.* to ask 1 agent/).waitFor();
    await button(page, "Run workflow").click();
    await expectStatus(page, "Completed");
    expect(model.requests.slice(3).map(({ prompt }) => prompt)).toEqual(["judge safety"]);

    await page.getByRole("tab", { name: "Agents" }).click();
    await agentRow(page, "Answered verdict").click();
    await page.getByText("The earlier run made no call with this prompt").waitFor();
    await agentRow(page, "Reused read a taken").click();
    await page.getByRole("link", { name: "Open the original" }).click();
    await page.waitForURL(new RegExp(first.id));
    await agentRow(page, "Answered read a").waitFor();

    await button(page, "Ask again").click();
    await page.getByText(/expects to take 2 earlier answers.* to ask 1 agent/).waitFor();
    await page.getByRole("link", { name: "Open the earlier run" }).click();
    await button(page, "Ask a phase again").click();
    await page.getByRole("menuitem", { name: "Read 2 agents" }).click();
    await page.getByText(/expects to take 1 earlier answer.* to ask 2 agents/).waitFor();
  });
});
