import { expect, it } from "vitest";
import { z } from "zod";
import { WORKFLOW_TOOLS } from "@/server/workflow-tools/workflow-tools";
import { agentBench, testTool } from "@/test/support/agent";
import { AWKWARD_SCHEMAS } from "@/test/support/awkward-schemas";
import { SERVER_NAMES, startRealServer } from "./servers";

it.each(SERVER_NAMES)("a real %s server takes awkward MCP tools and the workflow tools", async (name) => {
  const server = await startRealServer(name, [["@hello", "Hello."]], 65_536);
  try {
    const schemas = [
      ...Object.values(AWKWARD_SCHEMAS),
      ...WORKFLOW_TOOLS.map(({ input }) => z.toJSONSchema(input, { io: "input" })),
    ];
    const extraTools = schemas.map((parameters, index) => ({
      ...testTool(`tool_${index}`, null),
      parameters,
    }));
    const bench = await agentBench(undefined, {}, server.variables);
    const { outcome } = await bench.run({
      model: server.variables.MUSTER_MODEL,
      prompt: "@hello",
      extraTools,
    });

    expect(outcome).toMatchObject({ answer: "Hello." });
    expect(server.log()).not.toMatch(
      /(fail|error).*grammar|grammar.*(fail|error)|conversion was incomplete/i,
    );
  } finally {
    await server.remove();
  }
});
