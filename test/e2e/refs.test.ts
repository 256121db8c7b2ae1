import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { commandLine } from "@/test/support/cli";
import { startDashboard } from "@/test/support/dashboard";
import { workflowMd } from "@/test/support/measurements";
import { startModelServer } from "@/test/support/model-server";
import { button, expectStatus } from "@/test/support/run-page";
import { script } from "@/test/support/runs";
import { git, scratchFolder, scratchRepository, writeFiles } from "@/test/support/scratch";

describeInBrowser("a pull request", () => {
  it("is picked on a plan, and compared with its base from the browser and from another machine", async () => {
    const model = await startModelServer();
    const server = await startDashboard({ variables: model.variables });
    const location = scratchRepository({
      "show.js": script(`return (await shell("cat state")).stdout;`),
      "check/workflow.md": workflowMd("`grep fine state`"),
      state: "fine",
    });
    const origin = scratchFolder();
    git(origin, "clone", location, ".");
    git(location, "remote", "add", "origin", origin);
    git(origin, "switch", "--detach");
    writeFiles(origin, { state: "broken", "check/workflow.md": workflowMd("`grep -q fine state`") });
    git(origin, "commit", "--all", "--message", "Change");
    git(origin, "update-ref", "refs/pull/7/head", "HEAD");
    await server.call("projects.add", { location, name: "Demo" });
    const { token } = await server.call("tokens.create", { name: "CI", role: "member" });
    const muster = commandLine(origin, { ...server.variables, MUSTER_TOKEN: token });
    const remote = ["--server", server.url, "--project", "demo"];

    const proposed = await muster("run", "show.js", ...remote);
    expect(proposed.stderr).toContain(`add --ref ${git(origin, "rev-parse", "HEAD")}`);
    const page = await openPage(server);
    const pick = async (field: string, name: RegExp) => {
      await page.getByRole("combobox", { name: field, exact: true }).click();
      await page.getByRole("option", { name }).click();
    };
    await visit(page, `/runs/${proposed.json.id}`);
    await pick("Commit", /pull request 7/);
    await page.getByText("Pinned to pull request 7").waitFor();
    await expectAccessible(page);
    await button(page, "Run workflow").click();
    await expectStatus(page, "Completed");
    expect(await server.call("runs.get", proposed.json)).toMatchObject({ result: "broken" });

    await visit(page, "/compare");
    await button(page, "Compare two commits").click();
    await page.getByLabel("Workflow", { exact: true }).fill("post");
    await pick("Base", /^main/);
    await pick("Head", /pull request 7/);
    await expectAccessible(page);
    await button(page, "Review plan").click();
    await page.getByText("Each side runs its own commit's workflow files").waitFor();

    const compared = await muster(
      "compare",
      "check",
      "--base",
      "main",
      "--head",
      "pull/7/head",
      "--yes",
      ...remote,
    );
    expect(compared).toMatchObject({
      status: 1,
      json: { verdict: "regressed", after: { ref: { kind: "pull" } } },
    });
  });
});
