import fs from "node:fs";
import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, PHONE, visit } from "@/test/support/browser";
import { commandLine } from "@/test/support/cli";
import { startDashboard } from "@/test/support/dashboard";
import {
  callTool,
  createLatch,
  quotaSpent,
  silence,
  startModelServer,
  submitAnswer,
} from "@/test/support/model-server";
import { agentRow, button, expectStatus } from "@/test/support/run-page";
import { fanOut, script } from "@/test/support/runs";
import { scratchRepository, writeFiles } from "@/test/support/scratch";

const MEGABYTE = 1024 * 1024;

/** Starting a server is most of a test's cost, so each test walks several scenes on one. */
async function setUp(args: string[] = []) {
  const held = createLatch();
  const refusals = [{ ...quotaSpent(), headers: { "retry-after": "7200" } }];
  const model = await startModelServer(async ({ prompt, turn }) => {
    if (prompt === "rationed") return refusals.pop() ?? { text: "Done.", usage: { input: 100, cached: 90 } };
    if (prompt === "stuck") return silence();
    if (prompt === "held") await held.opened;
    if (prompt === "sloppy") return submitAnswer(turn === 1 ? {} : { id: 7 });
    if (prompt === "edit" && turn === 1)
      return callTool("write_file", { path: "new.txt", content: "fresh\n" });
    return `re: ${prompt}`;
  });
  const server = await startDashboard({ variables: model.variables, args });
  const folder = scratchRepository();
  const project = await server.call("projects.add", { location: folder, name: "Demo" });
  const propose = (body: string, proposal: object = {}) =>
    server.call("runs.propose", { projectId: project.id, workflow: { script: script(body) }, ...proposal });
  const page = await openPage(server);
  const open = async (body: string, proposal: object = {}) => {
    const run = await propose(body, { approve: true, ...proposal });
    await visit(page, `/runs/${run.id}`);
    return run;
  };
  return { server, model, held, folder, page, propose, open, muster: commandLine(folder, server.variables) };
}
type Scene = Awaited<ReturnType<typeof setUp>>;

const tab = (page: Page, name: string) => page.getByRole("tab", { name }).click();

async function dryRunAnExample({ page, model }: Scene) {
  await visit(page, "/p/demo");
  await button(page, "Dry-run an example").click();
  await expectStatus(page, "Completed");
  await expectStatus(page, "Dry run");
  await agentRow(page, "Answered Changed files").waitFor();
  expect(model.requests).toEqual([]);
}

async function declineOnAPhone({ server, page, propose }: Scene) {
  const { id } = await propose(fanOut(2));
  await visit(page, `/runs/${id}`);
  const phone = await openPage(server, { ...PHONE, colorScheme: "dark" });
  await visit(phone, "/p/demo");
  await phone.getByRole("region", { name: "Awaiting approval" }).getByRole("link", { name: "demo" }).click();
  await phone.getByText("No history to estimate").waitFor();
  expect(await phone.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth)).toBe(0);
  await expectAccessible(phone);
  await button(phone, "Don't run").click();
  await page.getByText("Declined by Test owner").waitFor();
  await phone.close();
}

async function stopAndResume({ page, open, held, model }: Scene) {
  await open(`return [await agent("quick"), await agent("held")];`);
  await agentRow(page, "Working held").waitFor();
  await button(page, "Stop").click();
  await expectStatus(page, "Stopped");
  held.open();
  await button(page, "Resume").click();
  await page.getByText("Attempt 2 reuses 1 answer, runs 1 agent").waitFor();
  await button(page, "Resume").click();
  await page.getByRole("region", { name: "The result" }).getByText("re: held").waitFor();
  await tab(page, "Agents");
  await agentRow(page, "Reused quick").waitFor();
  expect(await agentRow(page, "held").count()).toBe(1);
  expect(model.requests.filter(({ prompt }) => prompt === "quick")).toHaveLength(1);
  await page.getByLabel("Attempt").selectOption("1");
  await agentRow(page, "Unfinished held").waitFor();
  await agentRow(page, "Answered quick").waitFor();
  await tab(page, "History");
  await page.getByText("Resumed by Test owner").waitFor();
}

async function raiseACap({ page, open }: Scene) {
  await open(fanOut(3), { options: { maxAgents: 2 } });
  await page.getByText("Reached the cap of 2 agents").waitFor();
  await button(page, "Resume").click();
  await page.getByLabel("Agent cap").fill("3");
  await button(page, "Resume").click();
  await expectStatus(page, "Completed");
}

async function cancelOneAgentThenDelete({ page, open }: Scene) {
  await open(`const schema = { type: "object", required: ["id"] };
return parallel([() => agent("stuck"), () => agent("sloppy", { schema }), () => agent("edit", { isolation: "worktree" })]);`);
  await agentRow(page, "Answered edit").click();
  await page.getByRole("group", { name: "Changes" }).getByText("+fresh").waitFor();
  await agentRow(page, "Answered sloppy repaired, try 2").waitFor();
  await page.keyboard.press("k");
  await page.getByText("Try 1 was rejected").waitFor();
  await agentRow(page, "Working stuck").click();
  await button(page, "Cancel agent").click();
  await button(page, "Cancel this agent").click();
  await page.getByText("1 of 3 agents failed").waitFor();
  await expectStatus(page, "Partial");
  await button(page, "Close the agent").click();
  await page.keyboard.press("f");
  await page.getByText("A person cancelled it").waitFor();
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await page.getByRole("region", { name: "Agent", exact: true }).waitFor({ state: "detached" });

  await button(page, "Delete run").click();
  await button(page, "Delete run").click();
  await page.getByText("This run was deleted").waitFor();
  await agentRow(page, "Answered edit").click();
  await page.getByRole("region", { name: "Conversation" }).getByText("re: edit").waitFor();
}

async function findARun({ page, propose }: Scene) {
  const rows = page.locator("tbody tr");
  await visit(page, "/p/demo/runs");
  await expect.poll(() => rows.count()).toBe(4);
  await propose(fanOut(1));
  await button(page, "1 new run").click();
  await rows.first().getByText("Awaiting approval").waitFor();
  await expectAccessible(page);
  await page.getByLabel("Status").selectOption("declined");
  await page.waitForURL(/status=declined/);
  await expect.poll(() => rows.count()).toBe(1);
  await rows.getByRole("link").click();
  await expectStatus(page, "Declined");
}

async function waitForAWorker({ page, open }: Scene) {
  await open(fanOut(1));
  await page.getByText("No worker is attached").waitFor();
  await button(page, "Stop").click();
  await expectStatus(page, "Stopped");
}

async function watchTheCommandLine({ page, folder, muster, held }: Scene) {
  writeFiles(folder, {
    "cli.js": script(`await agent("held");\nthrow new Error("Out of ideas");`, { name: "cli" }),
  });
  await visit(page, "/p/demo");
  const command = muster("run", "cli.js", "--yes");
  await page.getByRole("table", { name: "Live runs" }).getByRole("link", { name: "cli" }).click();
  await agentRow(page, "Working held").waitFor();
  held.open();
  await page.getByRole("link", { name: "Show line 3" }).click();
  await page.locator(".cm-activeLine").getByText("Out of ideas").waitFor();
  await expectAccessible(page);
  expect((await command).json.status).toBe("failed");

  writeFiles(folder, { "cli.js": script("return 1;", { name: "cli" }) });
  await page.reload();
  await page.getByText("A newer version of the file exists").waitFor();
}

async function waitForQuota({ page, open }: Scene) {
  await open(`phase("Ask"); return agent("rationed");`, { approve: false });
  await page.getByLabel("When a quota is spent").selectOption("Wait up to 6 h");
  await button(page, "Run workflow").click();
  await page.getByText(/Waiting until .*, when the quota resets/).waitFor();
  await expectAccessible(page);
  await button(page, "Try now").click();
  await expectStatus(page, "Completed");
  await tab(page, "Agents");
  await agentRow(page, "90% cached").waitFor();
}

async function readALargeRun({ server, page, folder, muster }: Scene) {
  const body = `for (let line = 1; line <= 3000; line++) log("entry " + line + ".");
await parallel(Array.from({ length: 200 }, (_, i) => () => agent("the prompt", { label: "task " + i })));
return "x".repeat(${MEGABYTE});`;
  writeFiles(folder, { "huge.js": script(body, { name: "huge" }) });
  const { id } = (await muster("run", "huge.js", "--dry-run")).json;

  // The page that is still open asks for its own run's feed now and then.
  const firstResponse = page.waitForResponse(
    (response) =>
      response.url().includes("runs.feed") && Boolean(response.request().postData()?.includes(id)),
  );
  await visit(page, `/runs/${id}?tab=agents`);
  expect(await (await firstResponse).text()).not.toMatch(/the prompt|entry 1/);
  await agentRow(page, "Answered task 0").waitFor();
  expect(await page.getByRole("treeitem").count()).toBeLessThan(100);
  const last = (await server.call("runs.feed", { id })).calls.at(-1);
  await visit(page, `/runs/${id}?agent=${last.id}`);
  await agentRow(page, "Answered task 199").waitFor();

  await visit(page, `/runs/${id}?tab=log&line=2100`);
  await page.getByText("entry 2100.").waitFor();
  expect(await page.getByRole("region", { name: "Log lines" }).getByRole("listitem").count()).toBeLessThan(
    100,
  );
  await page.getByLabel("Search the log").fill("ENTRY 2999.");
  await page.getByText("1 of 3,000 lines").waitFor();
  await expectAccessible(page);

  await tab(page, "Result");
  await page.getByText("This is the start of 1,048,576 characters").waitFor();
  const download = page.waitForEvent("download");
  await button(page, "Download").click();
  expect(fs.statSync(await (await download).path()).size).toBe(MEGABYTE);
}

describeInBrowser("the run pages", () => {
  it("let a person try, decline, stop, resume, cancel, delete and find runs", async () => {
    const scene = await setUp();
    await dryRunAnExample(scene);
    await declineOnAPhone(scene);
    await stopAndResume(scene);
    await raiseACap(scene);
    await cancelOneAgentThenDelete(scene);
    await findARun(scene);
    await waitForQuota(scene);
  });

  it("say when there is no worker, and show what the command line runs, even when large", async () => {
    const scene = await setUp(["--no-worker"]);
    await waitForAWorker(scene);
    await watchTheCommandLine(scene);
    await readALargeRun(scene);
  });
});
