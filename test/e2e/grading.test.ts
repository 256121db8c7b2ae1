import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { workflowMd } from "@/test/support/measurements";
import { startModelServer, submitAnswer } from "@/test/support/model-server";
import { script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

const MARKDOWN = workflowMd("Script: demo", {
  "Success Criteria": "- Output is not empty\n- Judge: It names the insect\n- Judge: It is <b>polite</b>",
  Fixtures: "| ID | topic |\n|---|---|\n| ants | ants |\n| bees | bees |",
});

describeInBrowser("a judged workflow", () => {
  it("shows its cases by criteria, compares outputs, takes a person's verdict and a new case", async () => {
    const model = await startModelServer(({ prompt, model: name }) => {
      if (name !== "fair")
        return name === "small" && prompt === "bees" ? "They buzz." : `All about ${prompt}.`;
      const holds = !(prompt.includes("They buzz") && prompt.endsWith("insect"));
      return submitAnswer({ holds, reason: holds ? "The output shows it." : "It never says which insect." });
    });
    const server = await startDashboard({ variables: model.variables });
    const folder = scratchRepository({
      "workflow.md": MARKDOWN,
      ".claude/workflows/demo.js": script("return agent(args.topic);"),
    });
    const { id: projectId } = await server.call("projects.add", { location: folder });
    const { peerIds } = await server.call("measurements.propose", {
      ...{ projectId, workflow: { name: "post" }, runs: 2, approve: true },
      ...{ models: ["local/large", "local/small"], judgeModel: "local/fair" },
    });
    const page = await openPage(server);
    const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });

    await visit(page, `/measurements/${peerIds[1]}`);
    await button("Set as baseline").waitFor();
    await page.getByText("Judged by local/fair. Nobody has reviewed").waitFor();
    await button("ants, Judge: It is <b>polite</b>: 1 of 1").waitFor();
    await expectAccessible(page);

    await visit(page, `/compare?base=${peerIds[0]}&with=${peerIds[1]}`);
    const cases = page.getByRole("region", { name: "Cases" });
    await cases.getByRole("group", { name: "Before" }).getByText("All about bees.").waitFor();
    await cases.getByRole("group", { name: "After" }).getByText("They buzz.").waitFor();
    await expectAccessible(page);

    await visit(page, `/measurements/${peerIds[1]}`);
    await button("bees, Judge: It names the insect: 0 of 1").click();
    const verdict = page
      .getByRole("dialog")
      .getByRole("listitem")
      .filter({ hasText: "It never says which insect." });
    await page.getByRole("dialog").getByText("They buzz.").waitFor();
    await verdict.getByLabel("Your reason").fill("Only bees buzz");
    await verdict.getByRole("button", { name: "Overrule" }).click();
    await verdict.getByText("overruled the judge: Only bees buzz").waitFor();
    await page.getByText("Passed, with a score of 100%.").waitFor();
    await expectAccessible(page);
    await button("Close").click();
    await page.getByText("People agreed with this judge on 0 of the 1").waitFor();

    const run = await server.call("runs.propose", {
      projectId,
      workflow: { name: "demo" },
      argsText: '{"topic": "wasps"}',
      approve: true,
    });
    await visit(page, `/runs/${run.id}`);
    await button("Save as case").click();
    await page.getByLabel("Case ID").fill("wasps");
    await page.getByLabel("Judge notes").fill("They sting");
    await button("Save case").click();
    await page.getByText("Saved as wasps in workflow.md.").waitFor();
    expect(fs.readFileSync(path.join(folder, "workflow.md"), "utf8")).toMatch(
      /\| wasps \| wasps \| \w{40} \| They sting \|\n$/,
    );
  });
});
