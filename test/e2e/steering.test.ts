import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { callTool, createLatch, silence, startModelServer } from "@/test/support/model-server";
import { agentRow, button, expectStatus } from "@/test/support/run-page";
import { script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

const MESSAGE = "Look in <b>lib</b> only";
const SEARCH = script(`return parallel([() => agent("wander"), () => agent("hang")]);`, {
  phases: ["Search"],
});

describeInBrowser("a run's agents and its script", () => {
  it("are steered and retried from their pane, and completed in the editor", async () => {
    const latch = createLatch();
    let hangs = 0;
    const model = await startModelServer(({ prompt, turn, lastUserText }) => {
      if (turn === 1) return callTool("list_files");
      if (prompt === "hang") return hangs++ === 0 ? silence() : "On the second try.";
      return latch.opened.then(() => (lastUserText.endsWith(MESSAGE) ? "Found in lib." : "Still looking."));
    });
    const server = await startDashboard({ variables: model.variables });
    const location = scratchRepository({ ".openchamber/workflows/demo.js": SEARCH });
    const project = await server.call("projects.add", { location });
    const proposal = { projectId: project.id, workflow: { name: "demo" }, approve: true };
    const page = await openPage(server);
    await visit(page, `/runs/${(await server.call("runs.propose", proposal)).id}`);
    const pane = page.getByRole("region", { name: "Agent", exact: true });

    // Both are in their second turn, so that the message stays unread and the retry ends the hang.
    await expect.poll(() => model.requests.length).toBe(4);
    await agentRow(page, "Working wander").click();
    await pane.getByLabel("Message to the agent").fill(MESSAGE);
    await button(page, "Send").click();
    await pane.getByText("From Test owner · not read yet").waitFor();
    await expectAccessible(page);
    latch.open();
    await pane.getByRole("region", { name: "Answer" }).getByText("Found in lib.").waitFor();
    await pane.getByText("Steered").waitFor();
    expect(await pane.getByText(MESSAGE).count()).toBe(1);

    await agentRow(page, "Working hang").click();
    await button(page, "Retry").click();
    await button(page, "Retry this agent").click();
    await expectStatus(page, "Completed");
    await button(page, "Test owner had it start over. The earlier try").click();
    await expect.poll(() => pane.getByText("list_files").count()).toBe(2);
    expect(await agentRow(page, "hang").count()).toBe(1);

    await visit(page, `/p/${project.slug}/workflows/demo`);
    const editor = page.getByRole("textbox", { name: "Script" });
    await editor.click();
    await page.keyboard.press("ControlOrMeta+End");
    await page.keyboard.type('\nagent("a", { lable: "x", wor');
    await page.getByRole("option", { name: /^worktree/ }).waitFor();
    await page.getByRole("option", { name: /^worktree/ }).click();
    await page.keyboard.type("null");
    await page
      .getByText('Line 3: agent() has no option "lable", so it is ignored. Did you mean "label"?')
      .waitFor();
    expect(await editor.innerText()).toContain('lable: "x", worktree: null');
  });
});
