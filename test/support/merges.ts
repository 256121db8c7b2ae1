import { callTool, type Respond } from "./model-server";
import { git, writeFiles } from "./scratch";

export const lines = (...texts: string[]) => texts.map((text) => `${text}\n`).join("");

/** A script body with an isolated agent for each label, which `writing` answers by writing that file. */
export function agentsWriting(edits: Record<string, [file: string, content: string]>) {
  return `return parallel(Object.entries(${JSON.stringify(edits)}).map(([label, edit]) =>
    () => agent(JSON.stringify(edit), { label, isolation: "worktree" })));`;
}

export const writing: Respond = ({ prompt, turn }) => {
  const [file, content] = JSON.parse(prompt);
  return turn > 1 ? "Done." : callTool("write_file", { path: file, content });
};

/**
 * A finished run as the first release stored it: each agent has its branch, and nothing else of its changes.
 * No agent runs, so it is quick. A file without content is deleted.
 */
export async function storeRunWithBranches(
  { ctx, directory, propose },
  changes: Record<string, Record<string, string | Buffer | null>>,
): Promise<string> {
  const { id: runId } = await propose("return 1");
  const now = new Date();
  for (const [position, [label, files]] of Object.entries(changes).entries()) {
    const branch = `muster/${runId}/${position + 1}`;
    git(directory, "switch", "--create", branch, "main");
    for (const [file, content] of Object.entries(files)) {
      if (content === null) git(directory, "rm", "--", file);
      else writeFiles(directory, { [file]: content });
    }
    git(directory, "add", "--all");
    git(directory, "commit", "--message", label);
    const data = {
      ...{ id: `call_${runId}_${position}`, runId, key: label, position, label, branch, status: "answered" },
      ...{
        firstAttempt: 1,
        lastAttempt: 1,
        revision: 1,
        phase: "",
        queuedAt: now,
        requestJson: '{"prompt":""}',
      },
    };
    await ctx.db.agentCall.create({ data });
  }
  git(directory, "switch", "main");
  await ctx.db.run.update({
    where: { id: runId },
    data: { status: "completed", startedAt: now, endedAt: now },
  });
  return runId;
}
