import fs from "node:fs";
import path from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect, it } from "vitest";
import {
  describeInBrowser,
  expectAccessible,
  expectWholeText,
  openPage,
  PHONE,
  visit,
} from "@/test/support/browser";
import { linkSecret, OWNER, postJson, sessionCookie, startDashboard } from "@/test/support/dashboard";
import { badRequest, callTool, startModelServer } from "@/test/support/model-server";
import { postProject } from "@/test/support/optimizations";
import { agentRow, button, expectStatus } from "@/test/support/run-page";
import { script } from "@/test/support/runs";
import { git, scratchFolder, scratchRepository } from "@/test/support/scratch";

const FILE = ".openchamber/workflows/demo.js";
const BODY = `return { note: await agent("picky", { phase: "Review", label: "picky" }), file: "__init__.py" };`;

async function setUp() {
  const model = await startModelServer(({ prompt, model: name, turn }) => {
    if (prompt === "picky") return name === "strong" ? "Call `mend()` first" : badRequest();
    return prompt === "edit" && turn === 1
      ? callTool("write_file", { path: "new.txt", content: "fresh\n" })
      : "done";
  });
  const server = await startDashboard({ variables: model.variables });
  const folder = scratchRepository({ ...postProject(), [FILE]: script(BODY) });
  const { id: projectId } = await server.call("projects.add", { location: folder, name: "Demo" });
  const page = await openPage(server, { viewport: PHONE.viewport, expectedErrors: /status of (409|503)/ });
  const of = (name: string) => ({ projectId, workflow: { name } });
  return { server, folder, projectId, page, of };
}
type Scene = Awaited<ReturnType<typeof setUp>>;

/** Next.js's own router, which is quicker than loading the app again. */
async function go(page: Page, address: string) {
  await page.evaluate(`next.router.push(${JSON.stringify(address)})`);
  await page.waitForURL(address);
}

async function expectSound(page: Page) {
  await expectWholeText(page);
  await expectAccessible(page);
}

const expectValue = (field: Locator, value: string) => expect.poll(() => field.inputValue()).toBe(value);

async function chooseModel(page: Page, label: string, model: string) {
  await page.getByLabel(label).press("Enter");
  await page.getByPlaceholder("Search, or type").fill(model);
  await page.getByRole("option", { name: model, selected: true }).waitFor();
  await page.keyboard.press("Enter");
  await page.getByLabel(label).getByText(model).waitFor();
}

/** Two clicks before the page can draw, then the second half of a slow double click. */
async function clickTooOften(target: Locator) {
  await expect.poll(() => target.isEnabled()).toBe(true);
  await target.evaluate(async (element: HTMLElement) => {
    element.click();
    element.click();
    await new Promise((resolve) => setTimeout(resolve, 100));
    element.dispatchEvent(new MouseEvent("click", { detail: 2, bubbles: true, cancelable: true }));
  });
}

/** Leaves a member's page open, changes what it may show, and gives the check for later. */
async function changeTheRules({ server }: Scene) {
  const { url } = await server.call("team.invite", { role: "member" });
  const account = { name: "Test member", email: "member@example.invalid", password: OWNER.password };
  const joined = await postJson(`${server.url}/api/auth/redeem-link`, {
    secret: linkSecret(url),
    ...account,
  });
  const theirs = await openPage({ url: server.url, cookie: sessionCookie(joined) });
  await visit(theirs, "/p/demo/sessions");
  await theirs.getByPlaceholder("Ask about this project").waitFor();
  await theirs.getByText("The Workflow tool is off").waitFor();
  const { id } = (await server.call("team.members")).find(({ email }) => email === account.email);
  await server.call("team.changeRole", { id, role: "viewer" });
  await server.call("sessions.setWorkflowTool", { isOn: true });
  return async () => {
    await theirs.getByPlaceholder("Viewers can read a session").waitFor();
    await button(theirs, "Workflows panel").waitFor();
    await theirs.close();
  };
}

async function keepAPlansChoices({ server, page, of }: Scene) {
  const { id } = await server.call("runs.propose", { ...of("demo"), argsText: '{"a": 1,}' });
  await visit(page, `/runs/${id}`);
  await page.getByText("The args look like JSON but do not parse").waitFor();
  await chooseModel(page, "Model for Review", "local/weak");
  await page.getByLabel("Access").selectOption("read");
  await page.getByLabel("Agent cap").fill("9");
  await button(page, "Dry run").press("Enter");
  await expectStatus(page, "Completed");
  await page.goBack();
  await expectValue(page.getByLabel("Agent cap"), "9");
  await page.reload();
  await page.getByLabel("Model for Review").getByText("local/weak").waitFor();
  await expectValue(page.getByLabel("Access"), "read");
  await expectSound(page);
  await button(page, "Run workflow").press("Enter");
  await expectStatus(page, "Partial");
  const approved = { access: "read", maxAgents: 9, phaseModels: { Review: "local/weak" } };
  expect(await server.call("runs.plan", { id })).toMatchObject(approved);
}

async function resumeOnAnotherModel({ page }: Scene) {
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.getByRole("tab", { name: "Agents" }).click();
  await agentRow(page, "Failed picky").click();
  const pane = page.getByRole("region", { name: "Agent", exact: true });
  await pane.getByText("local/weak").first().waitFor();
  await button(page, "Resume").press("Enter");
  await chooseModel(page, "Model for Review", "local/strong");
  await page.getByText("local/strong has no price").waitFor();
  await expectSound(page);
  await button(page, "Resume").press("Enter");
  await pane.getByRole("region", { name: "Answer" }).getByText("mend()").waitFor();

  await page.getByRole("tab", { name: "Result" }).click();
  await page.setViewportSize(PHONE.viewport);
  const result = page.getByRole("region", { name: "The result" });
  await result.locator("code").getByText("mend()", { exact: true }).waitFor();
  await result.getByText("__init__.py").waitFor();
  await expectWholeText(page);
}

async function keepAMessageAndStartOnce({ server, page, projectId }: Scene) {
  await go(page, "/p/demo/sessions");
  await page.getByLabel("Message", { exact: true }).fill("Half a thought");
  await page.reload();
  await expectValue(page.getByLabel("Message", { exact: true }), "Half a thought");
  await go(page, "/p/demo/sessions?panel=saved");
  await clickTooOften(button(page, "Run here"));
  await page.waitForURL(/sessions\/session_/);
  expect((await server.call("runs.list", { projectId })).runs.filter((run) => run.sessionId)).toHaveLength(1);

  await go(page, "/p/demo/schedules");
  await button(page, "New schedule").click();
  await clickTooOften(button(page, "Add schedule"));
  await page.getByText("post is scheduled").waitFor();
  expect(await server.call("schedules.list", { projectId })).toHaveLength(1);
}

async function saveSettingsTwice({ page }: Scene) {
  await go(page, "/p/demo/settings");
  await page.getByLabel("Keep runs for").fill("30");
  await page.reload();
  await expectValue(page.getByLabel("Keep runs for"), "30");
  await button(page, "Save").click();
  const toast = page.getByText("Settings saved");
  await toast.hover();
  await page.getByLabel("Keep runs for").fill("40");
  const [note, save] = [await toast.boundingBox(), await button(page, "Save").boundingBox()];
  expect(note.y + note.height).toBeLessThan(save.y / 2);
  await button(page, "Discard").click();
}

async function renameOverwriteAndDelete({ server, page, folder, of }: Scene) {
  const { id } = await server.call("measurements.propose", { ...of("post"), runs: 1, approve: true });
  const onDisk = () => fs.readFileSync(path.join(folder, FILE), "utf8");
  await go(page, "/p/demo/workflows/demo");
  await page.getByRole("textbox", { name: "Script" }).click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(script(BODY, { name: "better" }));
  await page.keyboard.press("ControlOrMeta+s");
  await page.getByText(/"better" leaves 3 runs.* behind under "demo"/).waitFor();
  await expectSound(page);
  expect(onDisk()).toBe(script(BODY));
  await button(page, "Rename and save").press("Enter");
  await page.getByRole("heading", { name: "better" }).waitFor();

  await expect.poll(async () => (await server.call("measurements.get", { id })).status).toBe("completed");
  await go(page, "/p/demo/workflows");
  await page.getByRole("heading", { name: "Leaderboard" }).waitFor();
  await button(page, "Add the flaky-post example").waitFor();
  await expectWholeText(page);
  await button(page, "New workflow").press("Enter");
  await page.getByLabel("Name").fill("better");
  await page.getByLabel("Description").fill("Starts over");
  await page.mouse.click(5, 5);
  await page.getByLabel("Description").press("Enter");
  await page.getByRole("switch", { name: "Overwrite it" }).press("Space");
  await expectSound(page);
  await button(page, "Create").press("Enter");
  await page.getByRole("heading", { name: "better" }).waitFor();
  expect(onDisk()).toContain("Starts over");
  // Until the page has the new text, Delete is refused as being of a file that has changed.
  await page.getByRole("textbox", { name: "Script" }).getByText("Starts over").waitFor();

  await button(page, "Delete").press("Enter");
  await expectWholeText(page);
  await button(page, "Delete workflow").press("Enter");
  await page.waitForURL("/p/demo/workflows");
  expect(fs.existsSync(path.join(folder, FILE))).toBe(false);
}

async function readTheEditsOfAClone({ server, page, folder }: Scene) {
  const origin = scratchFolder();
  git(origin, "clone", "--bare", folder, ".");
  const { id: projectId } = await server.call("projects.add", {
    location: `file://${origin}`,
    name: "Clone",
  });
  const workflow = { script: script(`return agent("edit");`), path: FILE };
  const { id } = await server.call("runs.propose", { projectId, workflow, approve: true });
  await visit(page, `/runs/${id}`);
  await expectStatus(page, "Unsaved text");
  await expectStatus(page, "Completed");
  await page.getByRole("tab", { name: /Changes/ }).click();
  await button(page, "Show all diffs").click();
  await page.getByText("+fresh").waitFor();
  await expectWholeText(page);
  await go(page, "/p/clone/workflows/demo");
  await page.getByText("Saving writes to the server's clone").waitFor();
  await expectSound(page);
}

async function declineAfterAMove({ server, page, folder, of }: Scene) {
  const optimization = await server.call("optimizations.propose", of("post"));
  await go(page, `/optimizations/${optimization.id}`);
  await page.getByLabel("Cost cap").fill("1.5");
  await page.reload();
  await expectValue(page.getByLabel("Cost cap"), "1.5");
  await expectWholeText(page);
  await button(page, "Undo changes").press("Enter");
  await expectValue(page.getByLabel("Cost cap"), "25");

  const workflow = { script: script(BODY) };
  const { id } = await server.call("runs.propose", { ...of("demo"), workflow });
  fs.renameSync(folder, path.join(scratchFolder(), "moved"));
  await go(page, `/runs/${id}`);
  await page.getByText("is not on this machine").waitFor();
  await expectSound(page);
  await button(page, "Don't run").press("Enter");
  await expectStatus(page, "Declined");
}

describeInBrowser("an open page", () => {
  it("keeps what was entered, acts once for a click and follows the server, by keyboard on a narrow screen", async () => {
    const scene = await setUp();
    const expectRulesFollowed = await changeTheRules(scene);
    await keepAPlansChoices(scene);
    await expectRulesFollowed();
    await resumeOnAnotherModel(scene);
    await keepAMessageAndStartOnce(scene);
    await saveSettingsTwice(scene);
    await renameOverwriteAndDelete(scene);
    await readTheEditsOfAClone(scene);
    await declineAfterAMove(scene);
  });
});
