import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { startModelServer } from "@/test/support/model-server";
import { scratchRepository } from "@/test/support/scratch";
import { CHEAPEST, pipelineProject, PRICES, threeModels } from "@/test/support/tuning";

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last().click();

describeInBrowser("a workflow of three phases", () => {
  it("is tuned on three models and adopted, in at most 200 trials", async () => {
    const model = await startModelServer(threeModels);
    const server = await startDashboard({ variables: { ...model.variables, MUSTER_MODEL: "local/large" } });
    const setPrice = (name: string, input: number) =>
      server.call("models.setPrice", { model: name, input, output: 5 * input });
    for (const [name, input] of Object.entries(PRICES)) await setPrice(name, input);
    const project = await server.call("projects.add", { location: scratchRepository(pipelineProject()) });
    const page = await openPage(server);

    await visit(page, `/p/${project.slug}/workflows/post`);
    await press(page, "Find cheaper models");
    for (const name of Object.keys(PRICES)) {
      await page.getByRole("combobox", { name: "Models" }).click();
      await page.getByRole("option", { name }).click();
    }
    await page.getByLabel("Most trials").fill("200");
    await press(page, "Review plan");
    await page.getByText("at most 200 times").waitFor();
    await press(page, "Start searching");
    await page.getByText("cheapest combination that we could confirm").waitFor({ timeout: 500_000 });
    await page.getByText(/save \$0.13, or 59%, so the search pays for itself after \d+ runs/).waitFor();
    const legend = await page.getByRole("list", { name: "Legend" }).innerText();
    expect(legend).toMatch(/Frontier.*Present choice.*Proven/s);
    await expectAccessible(page);
    const found = await server.call("optimizations.get", { id: page.url().split("/").at(-1) });
    expect(found.phaseModels).toEqual(CHEAPEST);
    expect(found.trials).toBeLessThanOrEqual(200);

    await press(page, "Adopt these models");
    await press(page, "Adopt");
    await page.getByRole("button", { name: "Drop these models" }).waitFor();
    await setPrice("local/small", 2);
    await visit(page, `/p/${project.slug}/workflows/pipeline`);
    await page.getByText("Default models, stale").waitFor();
    const run = await server.call("runs.propose", { projectId: project.id, workflow: { name: "pipeline" } });
    await visit(page, `/runs/${run.id}`);
    expect(await page.getByRole("combobox", { name: "Model for Check" }).innerText()).toBe("local/medium");
  });
});
