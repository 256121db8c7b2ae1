/** What happened in one trial, for a fixer to read. */
import type { Message } from "@/server/core/agents/conversation";
import { ARTIFACTS_FOLDER, formatSize } from "@/server/core/measurements/artifact-view";
import { gradesOf, standingOf } from "@/server/core/measurements/grades";
import { fromStored, storedText } from "@/server/core/stored";
import { count, fenced, truncate } from "@/server/core/text/text";
import type { MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { artifactTexts } from "@/server/measurements/artifacts";
import type { Rows, Tx } from "@/server/platform/database";
import { readConversation } from "@/server/runs/read-conversation";
import { excerpt } from "@/worker/drivers/shared/task-result";

const SHOWN_AGENTS = 3;
const SHOWN_LOG_LINES = 10;
const STEPS_LENGTH = 7000;
const ARTIFACTS_LENGTH = 3000;
const STEP_LENGTH = 400;
/** An error is what the fixer is looking for, so it gets more room than another result. */
const ERROR_LENGTH = 1200;

/** `folder` is where the fixer finds its artifacts. */
export async function tellTrial(
  db: Tx,
  markdown: MarkdownWorkflow | null,
  trial: Rows.Trial,
  folder: string,
): Promise<string> {
  const values = markdown?.fixtures.find(({ id }) => id === trial.fixture)?.values ?? {};
  const kind = markdown?.subject.kind;
  const runId = kind === "agent" || kind === "script" ? trial.runId : null;
  const misses = gradesOf(trial).filter((grade) => standingOf(grade) !== true);
  const parts = {
    "Its case": trial.fixture && `${trial.fixture} ${excerpt(JSON.stringify(values), 1500)}`,
    "What its agents did": runId && (await tellAgents(db, runId)),
    "Its log": runId && (await tellLog(db, runId)),
    "Its output": [...new Set([trial.evidence, trial.output])].filter(Boolean).join("\n---\n"),
    "Its artifacts": await tellArtifacts(db, trial, folder),
    "Why it failed":
      misses
        .map(({ criterion, statement, by, reason, review }) => {
          if (by === "rule") return truncate(reason, ERROR_LENGTH);
          const why = review?.note || reason;
          return `Not met: ${statement ?? criterion}\n${by === "judge" ? "The judge: " : ""}${truncate(why, ERROR_LENGTH)}`;
        })
        .join("\n\n") || trial.reason,
  };
  return Object.entries(parts)
    .flatMap(([title, text]) => (text ? `${title}:\n${fenced(text)}` : []))
    .join("\n\n");
}

/** The failed agents, and then the latest, since the cause is most often near the end. */
async function tellAgents(db: Tx, runId: string): Promise<string> {
  const calls = await db.agentCall.findMany({
    where: { runId },
    select: { id: true, label: true, status: true, error: true, position: true },
    orderBy: { position: "desc" },
  });
  const shown = calls
    .toSorted((first, second) => Number(second.status === "failed") - Number(first.status === "failed"))
    .slice(0, SHOWN_AGENTS)
    .sort((first, second) => first.position - second.position);
  const stories: string[] = [];
  for (const { id, label, status, error } of shown) {
    const steps = (await readConversation(db, id)).flatMap(tellStep).join("\n");
    const ending = error && `error: ${excerpt(error, ERROR_LENGTH)}`;
    const lines = [
      `Agent ${JSON.stringify(label)}, ${status}`,
      excerpt(steps, STEPS_LENGTH / shown.length),
      ending,
    ];
    stories.push(lines.filter(Boolean).join("\n"));
  }
  const rest = calls.length - shown.length;
  return [...stories, ...(rest > 0 ? [`And ${count(rest, "more agent")}.`] : [])].join("\n\n");
}

function tellStep(message: Message): string[] {
  switch (message.role) {
    case "user":
      return [`prompt: ${excerpt(message.text, STEP_LENGTH)}`];
    case "assistant":
      return [
        ...(message.text.trim() ? [`said: ${excerpt(message.text, STEP_LENGTH)}`] : []),
        ...message.toolCalls.map(
          ({ name, input }) => `call: ${name} ${truncate(JSON.stringify(input), STEP_LENGTH)}`,
        ),
      ];
    case "tool":
      return message.isError
        ? [`error: ${excerpt(message.output, ERROR_LENGTH)}`]
        : [`result: ${excerpt(message.output, STEP_LENGTH)}`];
    case "rejected":
      return [`answer refused: ${truncate(message.errors.join("; "), STEP_LENGTH)}`];
    default:
      return [];
  }
}

async function tellArtifacts(db: Tx, trial: Rows.Trial, folder: string): Promise<string> {
  const files = await artifactTexts(db, trial, ARTIFACTS_LENGTH);
  return files
    .map(({ name, size, text }) =>
      `${ARTIFACTS_FOLDER}/${folder}/${name} (${formatSize(size)})\n${text ?? ""}`.trimEnd(),
    )
    .join("\n");
}

async function tellLog(db: Tx, runId: string): Promise<string> {
  const lines = await db.logLine.findMany({
    where: { runId },
    orderBy: { position: "desc" },
    take: SHOWN_LOG_LINES,
  });
  return lines
    .reverse()
    .map(({ textJson }) => truncate(fromStored(storedText, textJson), STEP_LENGTH))
    .join("\n");
}
