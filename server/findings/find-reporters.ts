import type { Finding, Reported } from "@/server/core/findings/finding";
import { opaqueFromStored } from "@/server/core/stored";
import type { Tx } from "@/server/platform/database";
import { inBatches } from "@/server/platform/in-batches";
import type { RunRow } from "@/server/runs/find-run";
import { callsOfAttempt } from "@/server/runs/read-run";

type Agent = NonNullable<Finding["agent"]>;

/**
 * Tells which agent reported a finding: the first whose answer holds its title, and whose answer, label or prompt
 * names its file. Failing that, the only one whose answer holds the title.
 */
export async function findReporters(
  db: Tx,
  run: RunRow,
  findings: Reported[],
): Promise<(finding: Reported) => Agent | null> {
  const wordingOf = ({ title, description }: Reported): string =>
    description?.startsWith(title.slice(0, -1)) && title.endsWith("…") ? description : title;
  const speakers = new Map(findings.map((finding) => [wordingOf(finding), [] as string[]]));
  const said = new Map<string, { agent: Agent; paths: Set<string> }>();
  const files = new Set(findings.map(({ file }) => file));
  const where = { ...callsOfAttempt(run.id, run.attempt), status: "answered" };
  const orderBy = { position: "asc" } as const;
  const all =
    findings.length === 0 ? [] : await db.agentCall.findMany({ where, orderBy, select: { id: true } });

  for (const ids of inBatches(all.map(({ id }) => id))) {
    const select = { id: true, label: true, answerJson: true } as const;
    for (const { answerJson, ...agent } of await db.agentCall.findMany({
      where: { id: { in: ids } },
      orderBy,
      select,
    })) {
      const texts = textsIn(opaqueFromStored(answerJson ?? "null"));
      const titles = [...texts].filter((text) => speakers.has(text));
      if (titles.length === 0) continue;
      for (const title of titles) speakers.get(title)?.push(agent.id);
      said.set(agent.id, { agent, paths: filesNamed([agent.label, ...texts], files) });
    }
  }
  // Prompts are large, and are needed only to tell several agents apart.
  const rivals = new Set([...speakers.values()].filter(({ length }) => length > 1).flat());
  for (const [id, speaker] of said) {
    if (!rivals.has(id) || speaker.paths.size > 0) continue;
    const call = await db.agentCall.findUnique({ where: { id }, select: { requestJson: true } });
    speaker.paths = filesNamed([...textsIn(opaqueFromStored(call?.requestJson ?? "null"))], files);
  }

  return (finding) => {
    const ids = speakers.get(wordingOf(finding)) ?? [];
    const id = ids.length === 1 ? ids[0] : ids.find((each) => said.get(each)?.paths.has(finding.file));
    return said.get(id ?? "")?.agent ?? null;
  };
}

function textsIn(value: unknown): Set<string> {
  const texts = new Set<string>();
  const pending = [value];
  for (const item of pending) {
    if (typeof item === "string") texts.add(item.trim());
    else if (typeof item === "object" && item !== null)
      for (const each of Object.values(item)) pending.push(each);
  }
  return texts;
}

function filesNamed(texts: string[], files: Set<string>): Set<string> {
  const words = texts.flatMap((text) => [text, ...text.split(/[\s:,;"'`]+/)]);
  return new Set(words.map((word) => word.replace(/^\.\/|\.$/g, "")).filter((word) => files.has(word)));
}
