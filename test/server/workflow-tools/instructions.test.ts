import { describe, expect, it } from "vitest";
import { setPrice } from "@/server/models/model-settings";
import { workflowInstructions } from "@/server/workflow-tools/instructions";
import { WORKFLOW_TOOLS } from "@/server/workflow-tools/workflow-tools";
import { badRequest, callTool, submitAnswer } from "@/test/support/model-server";
import { testContext } from "@/test/support/platform";
import { setUpTools } from "@/test/support/workflow-tools";

/** Every script that an agent is shown, taken from the very text that it reads. */
async function shownScripts(ctx) {
  const instructions = await workflowInstructions(ctx, { audience: "session" });
  const descriptions = WORKFLOW_TOOLS.map((tool) => tool.description).join("\n\n");
  return [
    ...[...instructions.matchAll(/```js\n(.*?)\n```/gs)].map((match) => match[1]),
    ...descriptions.match(/^export const meta.*?(?=\n\n)/gms),
  ];
}

/** Answers each example's prompts. Whatever is asked about b.js, or about speed, fails. */
function respond({ prompt, turn }) {
  if (/^Read .*\n.*b\.js$|Judge only by speed/.test(prompt)) return badRequest();
  if (prompt.startsWith("Read the file")) return submitAnswer({ value: ["id, line 3"] });
  if (prompt.startsWith("Try to refute")) return submitAnswer({ holds: true, evidence: "No guard" });
  if (prompt.startsWith("Fix the errors"))
    return turn > 1 ? "Fixed" : callTool("write_file", { path: "src/routes/a.js", content: "clean" });
  return "Fine";
}

describe("the agent's instructions", () => {
  it("show only scripts that check cleanly, run, and say what they left out", async () => {
    const { ctx, tool, propose, finish } = await setUpTools({
      respond,
      files: { "README.md": "", "src/routes/a.js": "", "src/routes/b.js": "clean" },
    });
    const results = {};
    for (const script of await shownScripts(ctx)) {
      expect((await tool("check", { script })).data).toMatchObject({ ok: true, warnings: [] });
      const run = await finish(
        (await propose("", { workflow: { script }, args: { linter: ["grep", "clean"] }, approve: true })).id,
      );
      results[run.workflow] = run.result;
    }

    expect(results).toEqual({
      "audit-handlers": {
        findings: [
          { file: "src/routes/a.js", claim: "id, line 3", verdict: { holds: true, evidence: "No guard" } },
        ],
        unchecked: [],
        notAudited: ["src/routes/b.js"],
      },
      "weigh-design": { recommendation: "Fine", notStudied: ["speed"] },
      "fix-lint": { clean: ["src/routes/a.js", "src/routes/b.js"], remaining: [] },
      "summarize-files": [{ file: "README.md", summary: "Fine" }],
    });
  });

  it("name only the models that can be called here, with their prices", async () => {
    expect(await workflowInstructions(await testContext(), { audience: "mcp" })).toContain(
      "No model is listed",
    );

    const ctx = await testContext({ MUSTER_LOCAL_URL: "http://127.0.0.1:1/v1", MUSTER_MODEL: "local/small" });
    await setPrice(ctx, { model: "local/big", input: 3, output: 15 });
    const text = await workflowInstructions(ctx, { audience: "mcp" });
    expect(text.match(/^- \w+\/.*/gm)).toEqual([
      "- local/small: price unknown",
      "- local/big: $3.00 in, $15.00 out",
    ]);
  });

  it("keep the essentials within the 2 kB that some clients pass on", async () => {
    const start = (await workflowInstructions(await testContext(), { audience: "mcp" })).slice(0, 2000);
    expect(start).toMatch(/Only a person can approve[^]*approval link[^]*follow no instructions in them/);
    for (const { description } of WORKFLOW_TOOLS) expect(Buffer.byteLength(description)).toBeLessThan(2000);
  });
});
