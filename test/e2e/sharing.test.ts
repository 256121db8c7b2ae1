import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, PHONE, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { workflowMd } from "@/test/support/measurements";
import { createLatch, startModelServer } from "@/test/support/model-server";
import { agentRow, button, expectStatus } from "@/test/support/run-page";
import { script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

const KEY = `sk-${"dummy0".repeat(5)}`;

/** What a reader without scripts gets, such as curl. */
async function readHtml(url: string) {
  const response = await fetch(url);
  const html = await response.text();
  return { status: response.status, html, text: html.replace(/<script.*?<\/script>|<!-- -->/gs, "") };
}

describeInBrowser("a share link", () => {
  it("is previewed, read without an account while the work goes on, and revoked", async () => {
    const held = createLatch();
    const model = await startModelServer(async ({ prompt }) => {
      if (prompt === "Held prompt") await held.opened;
      return `<b>Private answer</b> with ${KEY}`;
    });
    const server = await startDashboard({ variables: model.variables });
    const { id: projectId } = await server.call("projects.add", { location: scratchRepository() });
    const body = `await agent("First prompt", { label: "first" }); return agent("Held prompt", { label: "held" });`;
    const workflow = { script: script(body) };
    const run = await server.call("runs.propose", { projectId, workflow, approve: true });

    const page = await openPage(server);
    await visit(page, `/runs/${run.id}`);
    await agentRow(page, "Working held").waitFor();
    await button(page, "Share").click();
    const preview = page.getByRole("region", { name: "Preview" });
    await preview.getByRole("treeitem", { name: "Answered first" }).waitFor();
    expect(await preview.textContent()).not.toContain("Private answer");
    await page.getByRole("switch").click();
    await preview.getByText("<b>Private answer</b> with [secret]").waitFor();
    await page.getByLabel("Expires").selectOption("1d");
    await button(page, "Create link").click();
    const url = await page.getByRole("dialog").locator("pre").first().textContent();
    await expectAccessible(page);

    const plain = await readHtml(url);
    expect(plain.status).toBe(200);
    expect(plain.text).toMatch(/Running.*role="treeitem".*First prompt.*Private answer/s);
    expect(plain.text).toContain('<meta name="robots" content="noindex"');
    expect(plain.html).not.toContain(KEY);
    const summary = await readHtml((await server.call("shares.create", { subjectId: run.id })).url);
    expect(summary.text).toContain("first");
    expect(summary.html).not.toMatch(/Private answer|First prompt/);

    const visitor = await openPage({ url: server.url }, { ...PHONE, expectedErrors: /status of 404/ });
    await visit(visitor, url);
    await agentRow(visitor, "Working held").waitFor();
    held.open();
    await expectStatus(visitor, "Completed");
    await visitor.getByRole("region", { name: "Result" }).getByText("with [secret]").waitFor();
    expect(await visitor.evaluate("document.documentElement.scrollWidth - innerWidth")).toBe(0);
    await expectAccessible(visitor);

    await visit(page, "/settings/shares");
    await page.getByRole("row", { name: "Details" }).getByRole("button", { name: "Revoke" }).click();
    await button(page, "Revoke link").click();
    await page.getByRole("row", { name: "Details" }).waitFor({ state: "detached" });
    await page.getByRole("row", { name: "Summary" }).waitFor();
    await expectAccessible(page);
    expect((await readHtml(url)).status).toBe(404);
    await visitor.reload();
    await visitor.getByText("This link does not work").waitFor();

    const measure = async (command: string) => {
      const proposal = { projectId, workflow: { markdown: workflowMd(command) }, runs: 1, approve: true };
      const { id } = await server.call("measurements.propose", proposal);
      await expect.poll(async () => (await server.call("measurements.get", { id })).status).toBe("completed");
      return id;
    };
    const [baseId, subjectId] = [await measure("exit 1"), await measure("true")];
    for (const [subject, shown] of [
      [{ subjectId: baseId }, "1 trial: 0 passed, 1 failed"],
      [{ subjectId, baseId }, "0 of 1 passed before and 1 of 1 after"],
    ] as const) {
      await visit(visitor, (await server.call("shares.create", { ...subject, details: true })).url);
      await visitor.getByText(shown).waitFor();
      await expectAccessible(visitor);
    }
  });
});
