import fs from "node:fs";
import path from "node:path";
import type { Page } from "playwright-core";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { agentsWriting, writing } from "@/test/support/merges";
import { startModelServer } from "@/test/support/model-server";
import { script } from "@/test/support/runs";
import { git, scratchFolder, scratchRepository, writeFiles } from "@/test/support/scratch";

const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).last().click();

const EDITS = agentsWriting({
  first: ["a.txt", "first\n"],
  rival: ["a.txt", "rival\n"],
  breaker: ["b.txt", "BROKEN\n"],
  unwanted: ["c.txt", "unwanted\n"],
});

describeInBrowser("a run's Changes tab", () => {
  it("leads through a killed worker to one branch that passes the check, and on to Adopt and Clean", async () => {
    const model = await startModelServer(writing);
    const server = await startDashboard({ variables: model.variables });
    const folder = scratchRepository({ "a.txt": "a\n", "b.txt": "b\n", "notes.md": "Notes\n" });
    const gate = scratchFolder();
    const { id: projectId } = await server.call("projects.add", { location: folder });
    await server.call("projects.update", { id: projectId, settings: { grants: { writablePaths: [gate] } } });
    const run = await server.call("runs.propose", {
      projectId,
      workflow: { script: script(EDITS) },
      approve: true,
    });
    await expect.poll(async () => (await server.call("runs.get", run)).status).toBe("completed");
    writeFiles(folder, { "notes.md": "My own work\n" });
    const page = await openPage(server, { expectedErrors: /net::ERR_/ });

    await visit(page, `/runs/${run.id}`);
    await page.getByRole("tab", { name: /Changes/ }).click();
    await page.getByLabel("Include unwanted").click();
    await press(page, "By file");
    await press(page, "Show all diffs");
    await page.getByText("+rival").waitFor();
    await expectAccessible(page);
    await press(page, "Merge");
    // The second time that it runs, it hangs until the worker is killed.
    const times = path.join(gate, "times");
    const hang = `echo >> ${times}; test $(wc -l < ${times}) != 2 || sleep 600`;
    await page.getByLabel("Check", { exact: true }).fill(`${hang}; ! grep BROKEN *.txt`);
    await press(page, "Review plan");
    await press(page, "Start merging");
    await expect.poll(() => fs.existsSync(times) && fs.readFileSync(times, "utf8")).toBe("\n\n");
    await server.restart();

    await page.getByText("The result passes the check.").waitFor();
    expect(await page.getByRole("list", { name: "Left out" }).innerText()).toMatch(
      /rival\s+It conflicts with first in a\.txt.*breaker\s+The check fails with it.*unwanted\s+Excluded/s,
    );
    await expectAccessible(page);
    const [{ branch, checks }] = await server.call("merges.list", { runId: run.id });
    expect(fs.readFileSync(times, "utf8")).toHaveLength(checks.length + 1);
    expect(git(folder, "diff", "--name-only", "main", branch)).toBe("a.txt");
    expect(git(folder, "status", "--porcelain")).toBe("M notes.md");

    await press(page, "Adopt");
    await page.getByRole("dialog").getByRole("button", { name: "Adopt" }).click();
    await page.getByText("Changed 1 file").waitFor();
    expect(git(folder, "diff", "--name-only")).toBe("a.txt\nnotes.md");
    await visit(page, `/runs/${run.id}?tab=changes`);
    await press(page, "Clean");
    await press(page, "Delete branches");
    await page.getByText("Deleted 4 branches").waitFor();
    expect(git(folder, "branch", "--format=%(refname:short)")).toBe(`main\n${branch}`);
  });
});
