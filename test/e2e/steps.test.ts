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
import { startModelServer } from "@/test/support/model-server";
import { agentRow, button, expectStatus } from "@/test/support/run-page";
import { echo, script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

const BODY = `const files = await glob("*.md", { phase: "Check" });
await agent("Read " + files, { label: "reader", phase: "Check" });
await shell("echo '<b>1 failing</b>' >&2; exit 1", { label: "tests", phase: "Check" });
phase("Decide");
const ship = await ask("The tests fail. Ship anyway?", { choices: ["Ship it", "Hold"], default: "Hold", timeoutMs: 36e5 });
return [ship, await ask("How many reviewers?", { schema: { type: "integer", minimum: 1 } })];`;

describeInBrowser("a script's steps", () => {
  it("are on the plan and the run's page, and its questions are answered from a phone and the Inbox", async () => {
    const model = await startModelServer(echo);
    const server = await startDashboard({ variables: model.variables });
    const project = await server.call("projects.add", { location: scratchRepository(), name: "Demo" });
    const { id } = await server.call("runs.propose", {
      projectId: project.id,
      workflow: { script: script(BODY) },
    });
    const page = await openPage(server, { expectedErrors: /status of 400/ });
    await visit(page, `/runs/${id}`);
    await page.getByText("The script runs commands of its own").waitFor();
    await page.getByText("echo '<b>1 failing</b>' >&2; exit 1", { exact: true }).waitFor();
    await button(page, "Run workflow").click();
    await expectStatus(page, "Paused");
    await agentRow(page, "Failed Command tests").click();
    await page.getByRole("region", { name: "Standard error" }).getByText("<b>1 failing</b>").waitFor();
    await expectAccessible(page);

    const phone = await openPage(server, { ...PHONE, colorScheme: "dark" });
    await visit(phone, `/runs/${id}`);
    await button(phone, "Ship it").waitFor();
    await expectWholeText(phone);
    await button(phone, "Ship it").tap();
    await phone.getByText("How many reviewers?").first().waitFor();

    await visit(page, `/p/${project.slug}`);
    await page.getByLabel("Your answer").fill("0");
    await button(page, "Answer").click();
    await page.getByText("must be >= 1").waitFor();
    await expectAccessible(page);
    await page.getByLabel("Your answer").fill("2");
    await button(page, "Answer").click();
    await expectStatus(phone, "Completed");
    expect((await server.call("runs.get", { id })).result).toEqual(["Ship it", 2]);
  });
});
