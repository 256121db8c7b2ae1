import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { PNG } from "@/test/support/images";
import { workflowMd } from "@/test/support/measurements";
import { callTool, startModelServer } from "@/test/support/model-server";
import { scratchRepository } from "@/test/support/scratch";
import { skillMd } from "@/test/support/skills";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last();
const LEAVE = `cd "$MUSTER_ARTIFACTS"; echo ${PNG.toString("base64")} | base64 -d > shot.png; echo '<script>document.title = "ran"</script>' > page.html`;

async function approveOneTrialEach(page: Page, total: number) {
  await page.getByRole("spinbutton", { name: "Trials", exact: true }).fill("1");
  await button(page, "Review plan").click();
  await button(page, `Run ${total} trials`).waitFor();
  await expectAccessible(page);
  await button(page, `Run ${total} trials`).click();
  await button(page, "Measure again").waitFor();
}

describeInBrowser("skills and artifacts", () => {
  it("measures a skill both ways and a library, and shows a failure's screenshot", async () => {
    const model = await startModelServer(({ turn, system }) =>
      turn === 1 ? callTool("shell", { command: LEAVE }) : system.includes("CAPITALS") ? "HELLO" : "hello",
    );
    const server = await startDashboard({ variables: model.variables });
    const criteria = { "Success Criteria": '- Output contains "HELLO"' };
    const location = scratchRepository({
      ".claude/skills/shout/SKILL.md": skillMd("shout", "Answer in CAPITALS."),
      ".claude/skills/shout/workflow.md": workflowMd("> greet", criteria, "shout"),
      "post/workflow.md": workflowMd("true", { Requires: "test -f cookies.json" }),
    });
    const { slug } = await server.call("projects.add", { location });
    const page = await openPage(server);

    await visit(page, `/p/${slug}/workflows/shout`);
    await button(page, "Measure").click();
    await page.getByRole("combobox", { name: "Skill" }).selectOption("both");
    await approveOneTrialEach(page, 2);
    await page.getByRole("link", { name: /without the skill/ }).click();
    const shot = page.getByRole("img", { name: "Artifact shot.png" });
    await shot.scrollIntoViewIfNeeded();
    await expect.poll(() => shot.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(1);
    await expectAccessible(page);
    await button(page, "2 artifacts of trial 1").click();
    const link = page.getByRole("dialog").getByRole("link", { name: "page.html" });
    const address = await link.getAttribute("href");
    await expectAccessible(page);

    const subjectId = /measurement_\w+/.exec(page.url())[0];
    const served = await fetch(server.url + address, { headers: { cookie: server.cookie } });
    expect(served.headers.get("content-security-policy")).toMatch(/^sandbox;/);
    expect(served.headers.get("content-type")).toMatch(/^text\/plain/);
    const { url } = await server.call("shares.create", { subjectId, details: true });
    const stranger = await openPage({ url: server.url });
    await stranger.goto(url);
    const shared = stranger.getByRole("img", { name: "Artifact shot.png" });
    await shared.scrollIntoViewIfNeeded();
    await expect.poll(() => shared.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(1);
    await expectAccessible(stranger);

    await visit(page, `/p/${slug}/workflows`);
    await button(page, "Measure all").click();
    await approveOneTrialEach(page, 2);
    const library = page.getByRole("table", { name: "All workflows" });
    await library.getByRole("row", { name: /shout.*Completed.*100%/ }).waitFor();
    await library.getByRole("link", { name: "post" }).click();
    await page.getByText('The prerequisite "test -f cookies.json" failed').waitFor();
    await expectAccessible(page);
  });
});
