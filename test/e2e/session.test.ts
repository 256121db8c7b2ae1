import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, PHONE, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { createLatch, type Respond, silence, startModelServer } from "@/test/support/model-server";
import { echo, script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";
import { isChat, isReport, proposing } from "@/test/support/sessions";

const REVIEW = `phase("Review");
const notes = await parallel(["a.js", "b.js"].map((file) => () => agent("Review " + file, { label: file })));
log("Reviewed " + notes.length + " files");
phase("Judge");
return agent("Judge the notes", { label: "judge" });`;
const META = { name: "review", phases: [{ title: "Review" }, { title: "Judge" }] };

const button = (scope: Pick<Page, "getByRole">, name: string) =>
  scope.getByRole("button", { name, exact: true });
const reports = (page: Page) => page.getByRole("group", { name: "Report" });

async function setUp(respond: Respond, files?: Record<string, string>) {
  const model = await startModelServer(respond);
  const server = await startDashboard({ variables: model.variables });
  await server.call("projects.add", { location: scratchRepository(files), name: "Demo" });
  return { model, server };
}

async function say(page: Page, text: string) {
  await page.getByLabel("Message", { exact: true }).fill(text);
  await button(page, "Send").click();
}

describeInBrowser("a session", () => {
  it("leads from a typed request, through a changed model and approval, to the report and the reply", async () => {
    const latch = createLatch();
    const { model, server } = await setUp(
      proposing(REVIEW, (request) => latch.opened.then(() => echo(request)), META),
    );
    const page = await openPage(server);
    await visit(page, "/p/demo/settings");
    await page.getByRole("link", { name: "New session" }).click();
    await button(page, "Access: Read").waitFor();
    await button(page, "Turn it on").click();
    await page.getByText("The Workflow tool is off").waitFor({ state: "detached" });
    expect(await button(page, "Workflows panel").count()).toBe(0);

    await page.getByLabel("Message", { exact: true }).fill("Run a workflow that reviews both files");
    await page.keyboard.press("Enter");
    await page.getByText("The plan is ready.").waitFor();
    await page.getByLabel("Model for Review").click();
    await page.getByPlaceholder("Search, or type").fill("local/cheap");
    await page.getByRole("option", { name: "Use local/cheap" }).click();
    await expectAccessible(page);
    expect(model.requests.every(isChat)).toBe(true);
    await button(page, "Run workflow").click();

    const sessions = page.getByRole("group", { name: "Sessions" });
    await sessions.getByText("Workflow running").waitFor();
    await page.getByRole("group", { name: "Run" }).getByText("b.js").waitFor();
    await say(page, "Still there?");
    await page.getByText("re: Still there?").waitFor();
    latch.open();
    await reports(page).getByText("completed: 3 of 3 agents answered").waitFor();
    await page.getByText("I have read the report.").waitFor();
    await sessions.getByText("Workflow running").waitFor({ state: "detached" });
    expect(await sessions.getByRole("link").allInnerTexts()).toEqual([
      "New session",
      "Run a workflow that reviews both files",
    ]);
    const agents = model.requests.filter((request) => !isChat(request));
    expect(agents.map((request) => request.model)).toEqual(["cheap", "cheap", model.requests[0].model]);

    await button(page, "Workflows panel").click();
    const panel = page.getByRole("complementary", { name: "Workflows" });
    await panel.getByRole("button", { name: /a\.js.*local\/cheap\s*15 tokens/ }).click();
    await panel.getByText("re: Review a.js").first().waitFor();
    await panel.getByRole("button", { name: /^Close(?! the panel)/ }).click();
    for (const [name, text] of [
      ["Log", "Reviewed 2 files"],
      ["Result", "re: Judge the notes"],
      ["Script", "Judge the notes"],
    ]) {
      await panel.getByRole("tab", { name }).click();
      await panel.getByRole("tabpanel", { name }).getByText(text).waitFor();
    }
    await expectAccessible(page);

    await server.call("sessions.setWorkflowTool", { isOn: false });
    await page.reload();
    await page.getByText("I have read the report.").waitFor();
    expect([await panel.count(), await reports(page).count()]).toEqual([0, 1]);
    const address = page.url();
    await visit(page, "/settings/agents");
    await page.getByRole("switch", { name: "Workflow tool", checked: false }).click();
    await expect.poll(() => server.call("sessions.workflowTool")).toBe(true);
    await visit(page, address);
    await button(panel, "Delete run").click();
    await button(page.getByRole("dialog"), "Delete run").click();
    await page.getByRole("group", { name: "Run" }).getByText("This run was deleted.").waitFor();
  });

  it("declines a plan and stops a saved workflow on a phone, without waking the agent", async () => {
    const files = {
      ".openchamber/workflows/greet.js": script(`return agent("greet " + args);`, { name: "greet" }),
    };
    const { model, server } = await setUp(proposing(REVIEW, silence, META), files);
    await server.call("sessions.setWorkflowTool", { isOn: true });
    const page = await openPage(server, { ...PHONE, colorScheme: "dark" });
    await visit(page, "/p/demo/sessions");
    await say(page, "Run a workflow");
    await page.getByText("The plan is ready.").waitFor();
    await button(page, "Don't run").click();
    await reports(page).getByText("declined").waitFor();

    await button(page, "Workflows panel").click();
    await page.getByRole("button", { name: /^Run picker/ }).click();
    await page.getByRole("menuitem", { name: "Saved workflows" }).click();
    await button(page, "Args").click();
    await page.getByRole("textbox", { name: "Args" }).fill("the team");
    await expectAccessible(page);
    await button(page, "Run in a new session").click();
    await page.getByRole("heading", { name: "greet", level: 1 }).waitFor();
    await expect.poll(() => model.requests.at(-1).prompt).toBe("greet the team");
    await button(page, "Stop").click();
    await reports(page).getByText("stopped").waitFor();
    await button(page, "Resume").waitFor();
    await expectAccessible(page);
    expect(model.requests.some(isReport)).toBe(false);
  });

  it("streams a reply, finishes it after a restart, queues, stops, and is renamed and deleted", async () => {
    let calls = 0;
    const endless = { text: "**more** ".repeat(5000), wordDelayMs: 50 };
    const { server } = await setUp((request) =>
      ++calls % 2 === 1 ? endless : `Whole reply ${request.turn}`,
    );
    const page = await openPage(server, { expectedErrors: /net::ERR_|status of 404/ });
    const streamed = page.locator("strong", { hasText: "more" }).first();
    await visit(page, "/p/demo/sessions");
    await say(page, "Tell me <b>more</b>");
    await streamed.waitFor();
    await server.restart();
    await page.getByText("Whole reply 1").waitFor();
    expect(await streamed.count()).toBe(0);

    await say(page, "Again");
    await streamed.waitFor();
    await say(page, "Shorter, please");
    await page.getByText("Queued").waitFor();
    await button(page, "Stop the reply").click();
    await page.getByText("Whole reply 3").waitFor();
    await page.getByText("Test owner stopped the reply.").waitFor();

    await page.getByRole("heading", { name: "Tell me <b>more</b>" }).waitFor();
    await button(page, "Session actions").click();
    await page.getByRole("menuitem", { name: "Rename" }).click();
    await page.getByLabel("Title").fill("Long answers");
    await button(page, "Rename").click();
    const row = page.getByRole("link", { name: "Long answers" });
    await row.waitFor();
    await page.getByRole("link", { name: "New session" }).click();
    await page.waitForURL("/p/demo/sessions");
    await page.getByRole("button", { name: /^Jump to/ }).click();
    await page.getByRole("option", { name: "Long answers" }).click();
    await button(page, "Session actions").click();
    await page.getByRole("menuitem", { name: "Delete" }).click();
    await button(page, "Delete session").click();
    await page.waitForURL("/p/demo/sessions");
    await row.waitFor({ state: "detached" });
  });
});
