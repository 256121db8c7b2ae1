import { expect, it } from "vitest";
import { claimJob } from "@/server/jobs/lease";
import { awaitPermission } from "@/server/permissions/await-permission";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { programsOfVersions } from "@/test/support/programs";
import { setUpRuns } from "@/test/support/runs";

describeInBrowser("runtimes in the dashboard", () => {
  it("leads from a missing runtime to an installed one, and to a permission request in the Inbox", async () => {
    const programs = programsOfVersions({ codex: "1.2.3" });
    const { ctx, variables, project, propose } = await setUpRuns({ worker: false, variables: programs });
    const page = await openPage(await startDashboard({ variables, args: ["--no-worker"] }));
    const { id } = await propose(`return agent("Do the task");`);
    const runButton = page.getByRole("button", { name: "Run workflow" });

    await visit(page, `/runs/${id}`);
    await page.getByLabel("Runtime").selectOption({ label: "Claude Code (not installed)" });
    await page.getByRole("alert").getByText("MUSTER_CLAUDE_PATH").waitFor();
    expect(await runButton.isDisabled()).toBe(true);
    await page.getByRole("link", { name: "See runtimes" }).click();
    await page
      .getByRole("listitem")
      .filter({ hasText: /Codex1\.2\.3Installed/ })
      .waitFor();
    await page.goBack();
    // Exact, since the list of runtimes stays for a moment after the address has changed.
    await page.getByLabel("Runtime", { exact: true }).selectOption("codex");
    await page.getByText("Sandbox for commands with Codex").waitFor();
    await runButton.click();
    await runButton.waitFor({ state: "detached" });
    expect((await ctx.db.run.findUnique({ where: { id } })).settingsJson).toContain('"runtime":"codex"');

    const lease = await claimJob(ctx, id);
    const detail = "<b>echo text</b> > /outside/notes.txt";
    const control = { signal: new AbortController().signal, onWait: () => {} };
    const answer = awaitPermission(ctx, { jobId: id, agent: "Writer", action: "Bash", detail }, control);
    await visit(page, `/p/${project.slug}`);
    const requests = page.getByRole("list", { name: "Permission requests" });
    await requests.getByText(detail).waitFor();
    await expectAccessible(page);
    await requests.getByRole("button", { name: "Allow once" }).click();
    expect(await answer).toEqual({ isAllowed: true, reason: "Allowed by Test owner." });
    await requests.waitFor({ state: "detached" });
    await lease.release({ hasMoreWork: false });
  });
});
