// What Muster is measured against: `fetch` calls or AI SDK tool loops from a pool, with nothing stored.
// For each line of standard input it runs that many agents, and then prints "done".
import fs from "node:fs/promises";
import readline from "node:readline";

const [kind, baseURL] = process.argv.slice(2);
const AT_ONCE = 8;

async function fetchCall(prompt) {
  const body = JSON.stringify({ model: "test-model", messages: [{ role: "user", content: prompt }] });
  await (await fetch(`${baseURL}/chat/completions`, { method: "POST", body })).json();
}

async function sdkLoop() {
  const { stepCountIs, streamText, tool } = await import("ai");
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const { z } = await import("zod");
  const model = createOpenAICompatible({ name: "local", baseURL })("test-model");
  const inputSchema = z.object({ path: z.string() });
  const tools = { read_file: tool({ inputSchema, execute: ({ path }) => fs.readFile(path, "utf8") }) };
  return (prompt) => streamText({ model, prompt, tools, stopWhen: stepCountIs(10) }).text;
}

const agent = kind === "fetch" ? fetchCall : await sdkLoop();
for await (const line of readline.createInterface(process.stdin)) {
  let started = 0;
  const lane = async () => {
    while (started < Number(line)) await agent(`task ${started++}`);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  console.log("done");
}
