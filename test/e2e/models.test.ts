import { expect, it } from "vitest";
import {
  describeInBrowser,
  expectAccessible,
  expectWholeText,
  openPage,
  PHONE,
  visit,
} from "@/test/support/browser";
import { commandLine } from "@/test/support/cli";
import { startDashboard } from "@/test/support/dashboard";
import { readsFileThenRepeatsIt, startOllama } from "@/test/support/local-servers";
import { scrubbedVariables } from "@/test/support/platform";
import { scratchFolder } from "@/test/support/scratch";

describeInBrowser("a model's limits", () => {
  it("are set on a phone and from a teammate's command line, and hold in a test", async () => {
    const { variables } = await startOllama(4096, readsFileThenRepeatsIt);
    const server = await startDashboard({
      variables: { MUSTER_LOCAL_URL: variables.MUSTER_LOCAL_URL },
      args: ["--no-worker"],
    });
    const { token } = await server.call("tokens.create", { role: "admin" });
    const muster = commandLine(scratchFolder(), scrubbedVariables({ MUSTER_TOKEN: token }));
    const page = await openPage(server, PHONE);

    await visit(page, "/settings/models");
    await page.getByRole("button", { name: "Set limits" }).click();
    await page.getByRole("dialog").getByLabel("Model").click();
    await page.getByRole("option", { name: "local/test-model" }).click();
    await page.getByLabel("Context window").fill("32768");
    await page.getByRole("button", { name: "Save" }).click();
    await page.getByRole("table", { name: "Limits" }).getByText("32,768").waitFor();
    const local = page.getByRole("listitem", { name: "Local server" });
    await local.getByRole("button", { name: "Test" }).click();
    await local.getByText("cannot widen the window").waitFor();
    await expectWholeText(page);
    await expectAccessible(page);

    const remote = (...args: string[]) => muster("model", ...args, "--server", server.url);
    expect(await remote("set", "local/test-model", "--context", "500")).toMatchObject({
      status: 0,
      json: { model: "local/test-model", contextTokens: 500, maxOutputTokens: null },
    });
    expect(await remote("test", "local/test-model")).toMatchObject({
      status: 1,
      json: { ok: false, message: expect.stringContaining("context window of 500 tokens") },
    });
  });
});
