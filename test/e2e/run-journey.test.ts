import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { describeInBrowser, expectAccessible, openPage, visit } from "@/test/support/browser";
import { startDashboard } from "@/test/support/dashboard";
import { callTool, createLatch, startModelServer } from "@/test/support/model-server";
import { agentRow, button, expectStatus } from "@/test/support/run-page";
import { script } from "@/test/support/runs";
import { scratchRepository } from "@/test/support/scratch";

const SHOUT = script(
  `const shout = (file) => agent(file, { phase: "Shout", label: file });
const notes = await parallel(args.map((file) => () => shout(file)));
return "# Report\\n\\n" + (await agent("Sum up: " + notes.join(", "), { phase: "Report", label: "summary" }));`,
  {
    name: "shout",
    description: "Rewrites notes in capitals",
    phases: [{ title: "Shout" }, { title: "Report" }],
  },
);

describeInBrowser("a first real run", () => {
  it("goes from adding a repository to its result, through a killed server", async () => {
    const restarted = createLatch();
    const model = await startModelServer(async ({ prompt, turn, toolResults }) => {
      if (prompt.startsWith("Sum up")) return `**${prompt}**`;
      if (turn === 1) return callTool("read_file", { path: prompt });
      if (turn > 2) return `did ${prompt}`;
      if (prompt === "late.txt") await restarted.opened;
      const content = /note \w+/.exec(toolResults[0].output)[0].toUpperCase();
      return callTool("write_file", { path: prompt, content });
    });
    const files = { "early.txt": "note one", "late.txt": "note two", ".claude/workflows/shout.js": SHOUT };
    const folder = scratchRepository(files);
    const textOf = (name: string) => fs.readFileSync(path.join(folder, name), "utf8");
    const server = await startDashboard({ variables: model.variables });
    const page = await openPage(server, { expectedErrors: /net::ERR_/ });

    await visit(page, "/projects");
    await button(page, "Add project").click();
    await page.getByLabel("Folder or git URL").fill(folder);
    await button(page, "Add project").click();
    await page.getByText("No runs yet").waitFor();
    await button(page, "New run").click();
    await page.getByRole("radio", { name: "shout" }).check();
    await page.getByLabel("Args").fill('["early.txt", "late.txt"]');
    await expectAccessible(page);
    await button(page, "Review plan").click();

    await page.getByText("about 2 agents").waitFor();
    await page.getByLabel("Model for Report").click();
    await page.getByPlaceholder("Search, or type").fill("local/strong");
    await page.getByRole("option", { name: "Use local/strong" }).click();
    await page.getByText("local/strong has no price").waitFor();
    await page.getByText("Not measured yet").waitFor();
    await page.getByLabel("Access").selectOption("edit");
    await page.getByText("Sandbox", { exact: true }).waitFor({ state: "detached" });
    await page.getByLabel("Agent cap").fill("9");
    await page.getByLabel("Agent cap").press("Enter");
    await expectAccessible(page);
    expect(model.requests).toEqual([]);
    await button(page, "Run workflow").click();

    await agentRow(page, "Answered early.txt").waitFor();
    await agentRow(page, "Working late.txt").click();
    await page.getByRole("button", { name: "read_file late.txt" }).click();
    await page.getByRole("region", { name: "Conversation" }).getByText("note two").waitFor();
    await expectAccessible(page);
    expect([textOf("early.txt"), textOf("late.txt")]).toEqual(["NOTE ONE", "note two"]);

    await server.kill("SIGKILL");
    // The run's own notice. The whole dashboard's follows soon after, in nearly the same words.
    await page.getByText("server is not answering, so this may be out of date").waitFor();
    await server.restart();
    restarted.open();
    await expectStatus(page, "Completed");
    await page.getByRole("region", { name: "Answer" }).getByText("did late.txt").waitFor();
    await page.getByRole("tab", { name: "Result" }).click();
    await page.getByRole("heading", { name: "Report" }).waitFor();
    await page.locator("strong").getByText("Sum up: did early.txt, did late.txt").waitFor();
    await page.getByText("3 agents started, of at most 9").waitFor();

    expect(textOf("late.txt")).toBe("NOTE TWO");
    expect(model.requests[0].toolNames).toContain("write_file");
    expect(model.requests[0].toolNames).not.toContain("shell");
    expect(model.requests.filter(({ prompt }) => prompt === "early.txt")).toHaveLength(3);
    expect(model.requests.filter((request) => request.model === "strong")).toMatchObject([
      { prompt: "Sum up: did early.txt, did late.txt" },
    ]);
  });
});
