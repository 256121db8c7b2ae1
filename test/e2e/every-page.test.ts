import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import {
  describeInBrowser,
  expectAccessible,
  expectWholeText,
  openPage,
  PHONE,
  visit,
} from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { agentsWriting, writing } from "@/test/support/merges";
import { startModelServer } from "@/test/support/model-server";
import { postProject } from "@/test/support/optimizations";
import { listRoutes } from "@/test/support/routes";
import { echo, fanOut, script } from "@/test/support/runs";
import { RARELY } from "@/test/support/schedules";
import { scratchRepository } from "@/test/support/scratch";

const WIDE = { width: 1280, height: 800 };

/** A project with one of everything, and the address of each page that needs an id. */
async function setUp() {
  const model = await startModelServer((request) =>
    (request.prompt.startsWith("[") ? writing : echo)(request),
  );
  const server = await startDashboard({ variables: model.variables });
  const files = { ...postProject(), ".openchamber/workflows/demo.js": script(fanOut(2)) };
  const project = await server.call("projects.add", { location: scratchRepository(files), name: "Demo" });
  const of = (name: string) => ({ projectId: project.id, workflow: { name } });
  const measure = () => server.call("measurements.propose", { ...of("post"), runs: 1, approve: true });
  const run = await server.call("runs.propose", { ...of("demo"), approve: true });
  const [before, after] = [await measure(), await measure()];
  const optimization = await server.call("optimizations.propose", of("post"));
  const session = await server.call("sessions.send", { to: { projectId: project.id }, text: "Hello" });
  await server.call("schedules.add", { ...of("post"), cron: RARELY });
  await server.call("shares.create", { subjectId: run.id });
  for (const { id } of [before, after])
    await expect.poll(async () => (await server.call("measurements.get", { id })).status).toBe("completed");

  const edits = agentsWriting({ one: ["a.txt", "one"], two: ["a.txt", "two"] });
  const edit = await server.call("runs.propose", {
    ...of(""),
    workflow: { script: script(edits) },
    approve: true,
  });
  await expect.poll(async () => (await server.call("runs.get", edit)).status).toBe("completed");
  const merge = await server.call("merges.propose", { runId: edit.id });
  await expect.poll(async () => (await server.call("merges.get", merge)).status).toBe("partial");

  const addresses: Record<string, string> = {
    "/compare": `/compare?base=${before.id}&with=${after.id}`,
    "/measurements/[id]": `/measurements/${after.id}`,
    "/merges/[id]": `/merges/${merge.id}`,
    "/optimizations/[id]": `/optimizations/${optimization.id}`,
    "/p/demo/sessions/[id]": `/p/demo/sessions/${session.sessionId}`,
    "/p/demo/workflows/[name]": "/p/demo/workflows/demo",
    "/runs/[id]": `/runs/${run.id}`,
  };
  const pages = listRoutes()
    // /settings only leads to its first tab.
    .filter(({ isInDashboard, pattern }) => isInDashboard && pattern !== "/settings")
    .map(({ pattern }) => pattern.replace("[project]", "demo"))
    .map((pattern) => addresses[pattern] ?? pattern);
  expect(pages.filter((address) => address.includes("["))).toEqual([]);
  return { server, pages };
}

async function expectFinished(page: Page) {
  await page.locator("main h1").first().waitFor();
  await expect.poll(() => page.locator("[aria-label=Loading]").count()).toBe(0);
  // A chart takes the window's new width a render later.
  const overflow = () => page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth);
  await expect.poll(overflow, { message: `${page.url()} scrolls sideways` }).toBe(0);
  await expectAccessible(page);
}

async function recoverByKeyboard(page: Page) {
  await page.route(/runs\.list/, (route) => route.fulfill({ status: 503 }));
  await visit(page, "/p/demo/settings");
  await page.keyboard.press("Control+k");
  await page.getByRole("dialog").getByRole("combobox").fill("Runs");
  await page.getByRole("option", { name: "Runs", selected: true }).waitFor();
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("This did not load").waitFor();
  await page.unrouteAll();
  await page.getByRole("button", { name: "Try again" }).press("Enter");
  await page.locator("tbody tr").first().waitFor();
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await page.waitForURL(/\/(runs|measurements)\/\w+/);
}

describeInBrowser("every page", () => {
  it("fits a desk and a phone, light and dark, with no console error and no serious axe finding", async () => {
    const { server, pages } = await setUp();
    const page = await openPage(server, { reducedMotion: "reduce", expectedErrors: /status of 503/ });
    const looks = [
      { colorScheme: "light", viewport: WIDE },
      { colorScheme: "dark", viewport: PHONE.viewport },
    ] as const;
    await visit(page, "/projects");
    for (const address of pages) {
      // Next.js's own router, because loading the whole app for each page takes three times as long.
      await page.evaluate(`next.router.push(${JSON.stringify(address)})`);
      await page.waitForURL(address);
      for (const { colorScheme, viewport } of looks) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize(viewport);
        await page.locator(`html.${colorScheme}`).waitFor();
        await expectFinished(page);
      }
      await expectWholeText(page);
    }
    await recoverByKeyboard(page);
  }, 600_000);
});
