import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { imageTypeOf } from "@/server/core/agents/images";
import { closeServer, listen } from "@/server/platform/listen";
import { packagePath } from "@/server/platform/package-root";
import { chromiumPath } from "@/test/support/browser";
import { callTool, createLatch } from "@/test/support/model-server";
import { isFixer, setUpOptimizing } from "@/test/support/optimizations";
import { setUpRuns } from "@/test/support/runs";
import { git, scratchFolder } from "@/test/support/scratch";
import { SERVER } from "./install-server";

const EXAMPLE = "examples/browser-post";
const LOOPBACK = { host: "127.0.0.1", port: 0 };

const browser = (tool: string, input: object = {}) => callTool(`mcp__playwright__browser_${tool}`, input);

/** Chromium's own sandbox does not start in most containers. */
function mcpJson(flags: string[]) {
  if (!chromiumPath)
    throw new Error("These tests need Chromium: apt-get install chromium, or set MUSTER_TEST_CHROMIUM.");
  const args = [...flags, "--executable-path", chromiumPath, "--no-sandbox"];
  return JSON.stringify({ mcpServers: { playwright: { command: SERVER, args } } });
}

test("agents that work at once have a browser each, and a later one finds the first as it was left", async () => {
  const site = http.createServer(({ url = "", headers }, response) => {
    const [, name] = /^\/sign-in\/(\w+)/.exec(url) ?? [];
    response.writeHead(200, {
      "content-type": "text/html",
      ...(name && { "set-cookie": `user=${name}; Path=/` }),
    });
    response.end(`<p>cookie ${name ? "set" : (headers.cookie ?? "none")}</p>`);
  });
  const url = `http://127.0.0.1:${await listen(site, LOOPBACK)}`;
  onTestFinished(() => closeServer(site));
  const bothSignedIn = createLatch();
  let signedIn = 0;
  const { run } = await setUpRuns({
    // With no "perAgent" and no --isolated, as Playwright's own instructions have it.
    files: { ".mcp.json": mcpJson(["--headless"]) },
    async respond({ prompt, turn, toolResults }) {
      const steps = [browser("navigate", { url: `${url}/who` }), browser("snapshot")];
      if (prompt !== "later") steps.unshift(browser("navigate", { url: `${url}/sign-in/${prompt}` }));
      if (prompt !== "later" && turn === 2) {
        if (++signedIn === 2) bothSignedIn.open();
        await bothSignedIn.opened;
      }
      const { output = "" } = toolResults.at(-1) ?? {};
      return steps[turn - 1] ?? /cookie (\S+)/.exec(output)?.[1] ?? output;
    },
  });
  const { result } = await run(
    'const pair = await parallel([() => agent("ann"), () => agent("bob")]); return [...pair, await agent("later")];',
    { idleTimeoutMs: 300_000 },
  );
  expect(result).toEqual(["user=ann", "user=bob", expect.stringMatching(/^user=(ann|bob)$/)]);
});

/** Does what the skill's numbered steps say, and nothing else. */
function followSkill({ system, prompt, toolResults }) {
  const [, url, text] = /^Post this on (\S+): (.*)$/.exec(prompt);
  const actions = [
    [/browser_navigate/, browser("navigate", { url })],
    [/^Type/, browser("type", { target: "#text", text })],
    [/^Wait/, browser("wait_for", { text: "Draft saved", time: 30 })],
    [/^Click/, browser("click", { target: "#publish" })],
    [/^Take a screenshot/, browser("take_screenshot", { scale: "css" })],
  ];
  const steps = [...system.matchAll(/^\d\. (.*)$/gm)].flatMap(
    ([, step]) => actions.find(([words]) => words.test(step))?.[1] ?? [],
  );
  // Its closing words name the wrong cause, as a model's often do.
  const hasFailed = toolResults.some(({ output }) => output.includes("### Error"));
  return (
    steps[toolResults.length] ?? (hasFailed ? "I could not post. Your login must have expired." : "Posted.")
  );
}

/** Mends the skill only once it has seen the tool's error and the screenshot. */
function mendSkill({ prompt, turn, body }) {
  const [screenshot] = /\$MUSTER_ARTIFACTS\/\S+\.png/.exec(prompt) ?? [];
  if (turn === 1 && screenshot && prompt.includes("not enabled"))
    return callTool("read_file", { path: screenshot });
  if (turn !== 2 || !JSON.stringify(body).includes("data:image/png"))
    return "Root cause: It clicked while the draft was being saved.\nFix: It now waits.";
  return callTool("edit_file", {
    path: `${EXAMPLE}/SKILL.md`,
    old_string: "3. Click",
    new_string: '3. Wait up to 30 seconds for the text "Draft saved".\n3. Click',
  });
}

async function exampleOnFreePort() {
  const probe = http.createServer();
  const port = await listen(probe, LOOPBACK);
  await closeServer(probe);
  const read = (name: string) =>
    fs.readFileSync(packagePath(EXAMPLE, name), "utf8").replaceAll("4791", String(port));
  const [, , ...flags] = JSON.parse(read("mcp.json")).mcpServers.playwright.args;
  const files = fs.readdirSync(packagePath(EXAMPLE)).map((name) => [path.join(EXAMPLE, name), read(name)]);
  return { ...Object.fromEntries(files), ".mcp.json": mcpJson(flags) };
}

test(
  "the example skill is measured, shows why it fails, and is repaired",
  { timeout: 1_800_000 },
  async () => {
    const { start, api, measurements, directory } = await setUpOptimizing({
      files: await exampleOnFreePort(),
      variables: { TMPDIR: scratchFolder() },
      respond: (request) => (isFixer(request) ? mendSkill(request) : followSkill(request)),
    });
    const id = await start({ workflow: { name: EXAMPLE }, runs: 4, targetRate: 0.5, maxIterations: 1 });
    await expect
      .poll(async () => (await api.get({ id })).status, { timeout: 1_700_000, interval: 2000 })
      .not.toBe("running");
    const optimization = await api.get({ id });

    const baseline = await measurements.get({ id: optimization.baseline.id });
    const trials = baseline.trials.slice(0, 4);
    expect(trials.map(({ outcome, category }) => category ?? outcome)).toEqual([
      "passed",
      "TIMING",
      "TIMING",
      "TIMING",
    ]);
    expect(trials[1]).toMatchObject({ task: "completed", verification: "refuted", cleanupProblem: null });
    const images = trials[1].artifactFiles.filter(({ kind }) => kind === "image");
    expect(images).toHaveLength(1);
    const { base64 } = await measurements.artifact({ id: baseline.id, index: 2, name: images[0].name });
    expect(imageTypeOf(Buffer.from(base64, "base64"))).toBe("image/png");

    expect(optimization).toMatchObject({
      outcome: expect.stringMatching(/^target-/),
      rounds: [{ category: "TIMING", verdict: "improved", kept: true }],
    });
    expect(git(directory, "diff", "--name-only", "main", optimization.branch)).toBe(`${EXAMPLE}/SKILL.md`);
  },
);
