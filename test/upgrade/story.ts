// What the recorded release was asked to do. The recorder and the upgrade test must agree on it.
import { callTool, type Respond, submitAnswer } from "@/test/support/model-server";
import { BROKEN, fixerWriting, isFixer, MENDED, postProject } from "@/test/support/optimizations";
import { script } from "@/test/support/runs";
import { proposing } from "@/test/support/sessions";

export const SETTINGS = { MUSTER_SECRET: "a secret for the upgrade test", MUSTER_HOST_NAME: "laptop" };
export const STORED_KEY = "stored-key-of-the-lab";
const ODD_TEXT = "NUL \0, half a pair \ud83d, and 🍎";

export const FILES = {
  ...postProject(BROKEN),
  "notes.txt": "apple\n",
  ".claude/agents/reader.md": "---\nname: reader\ndescription: Reads\ntools: Read\n---\nYou read.\n",
  ".claude/workflows/child.js": script(`return agent("child " + args);`, { name: "child" }),
};

/** Seven agents, each asked in another way, so that a change to any part of the replay key shows. */
export const EVERY_KIND_OF_CALL = `
phase("First");
const answers = await parallel([
  () => agent("read the notes", { label: "notes", agentType: "reader" }),
  () => agent("count", { schema: { type: "object", properties: { n: { type: "number" } }, required: ["n"] } }),
  () => agent(${JSON.stringify(ODD_TEXT)}, { model: "cheap" }),
  () => agent("twice"),
]);
log("half way");
await new Promise((resolve) => setTimeout(resolve, 5));
answers.push(await workflow("child", "one"), await agent("twice"));
phase("Last");
return [...answers, await agent("last")];`;

export const ANSWERS = [
  ...["The notes say: apple", { n: 3 }, `re: ${ODD_TEXT}`, "re: twice"],
  ...["re: child one", "re: twice", "re: last"],
];

const agents: Respond = (request) => {
  const { prompt, toolResults } = request;
  if (isFixer(request)) return fixerWriting({ "task.sh": MENDED })(request);
  if (prompt === "count") return submitAnswer({ n: 3 });
  if (!prompt.startsWith("read the notes")) return `re: ${prompt}`;
  if (toolResults.length === 0) return callTool("read_file", { path: "notes.txt" });
  return `The notes say: ${/apple/.exec(toolResults[0].output)}`;
};

export const respond = proposing(`return agent("from the chat");`, agents);
