import { storableText } from "@/server/core/text/text";
import type { Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";

export interface WorkflowText {
  name: string;
  description: string;
  format: "script" | "markdown";
  source: string;
  hash: string;
  path: string | null;
}

export function workflowName(name: string): string {
  return storableText(name, 200);
}

/** Stores a workflow's text once per project, and gives the version's id. */
export async function pinVersion(tx: Tx, projectId: string, text: WorkflowText): Promise<string> {
  const { hash, format, path } = text;
  const { id } = await tx.workflowVersion.upsert({
    where: { projectId_hash: { projectId, hash } },
    create: {
      id: newId("version"),
      projectId,
      hash,
      format,
      path,
      name: workflowName(text.name),
      description: storableText(text.description),
      sourceJson: JSON.stringify(text.source),
    },
    update: path === null ? { hash } : { path },
  });
  return id;
}
