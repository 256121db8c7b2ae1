import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { ask, list, obedient, read, together } from "@/test/support/incremental";
import { startModelServer } from "@/test/support/model-server";
import { agentRow, button, expectStatus } from "@/test/support/run-page";
import { script } from "@/test/support/runs";
import { scratchRepository, writeFiles } from "@/test/support/scratch";

describeInBrowser("an incremental run", () => {
  it("is chosen in the dialog, shows what it expects to take, and says why an agent ran", async () => {
    const model = await startModelServer(obedient);
    const server = await startDashboard({ variables: model.variables });
    const audit = script(together(ask("listing", [list()]), ask("a.txt", [read("a.txt")])));
    const location = scratchRepository({ "audit.js": audit, "a.txt": "one" });
    const { id: projectId } = await server.call("projects.add", { location, name: "Demo" });
    const workflow = { scriptPath: "audit.js" };
    const first = await server.call("runs.propose", { projectId, workflow, approve: true });
    const page = await openPage(server);
    await visit(page, `/runs/${first.id}`);
    await expectStatus(page, "Completed");
    writeFiles(location, { "a.txt": "two" });

    await visit(page, `/p/demo/runs`);
    await button(page, "New run").click();
    await page.getByRole("tab", { name: "File" }).click();
    await page.getByLabel("Path").fill("audit.js");
    await page.getByRole("switch", { name: "Incremental" }).click();
    await expectAccessible(page);
    await button(page, "Review plan").click();
    await page.getByText(/expects to take 1 earlier answer.* to ask 1 agent/).waitFor();
    await button(page, "Run workflow").click();
    await expectStatus(page, "Completed");
    expect(model.requests).toHaveLength(6);

    await page.getByRole("tab", { name: "Agents" }).click();
    await agentRow(page, "Answered a.txt").click();
    await page.getByText("a.txt changed.").waitFor();
  });
});
