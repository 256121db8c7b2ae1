import { isRecord, parseJson } from "@/server/core/json";
import { type Grade, gradesOf, verdictOf, VERIFIER_CRITERION } from "@/server/core/measurements/grades";
import type { Reported } from "@/server/core/measurements/measurement-events";
import { fromStored, opaqueFromStored, storedText } from "@/server/core/stored";
import { gradeCriteria, type Observed } from "@/server/definitions/workflow-md/check-criteria";
import type { Command, MarkdownWorkflow } from "@/server/definitions/workflow-md/markdown-workflow";
import { judgeRun } from "@/server/measurements/judge";
import type { PinnedSubject } from "@/server/measurements/pinned-subject";
import { readObserved } from "@/server/measurements/task-output";
import { type TrialInput, verifyRun } from "@/server/measurements/trial-runs";
import { loadModelCatalog } from "@/server/models/catalog";
import { knownSecrets } from "@/server/models/known-secrets";
import type { Rows } from "@/server/platform/database";
import { MASK_START } from "@/server/platform/secret-mask";
import type { RunRow } from "@/server/runs/find-run";
import type { RunDraft } from "@/server/runs/propose-run";
import { closeIfPaused, finishChildRun, type TrialDrive } from "@/worker/drivers/shared/child-runs";
import { throwIfModelIsOut } from "@/worker/drivers/shared/model-outage";
import { excerpt } from "@/worker/drivers/shared/task-result";
import { readReported, readRunFailure } from "./task-ending";
import { ARTIFACTS_FOLDER, formatSize } from "@/server/core/measurements/artifact-view";
import { artifactTexts } from "@/server/measurements/artifacts";
import { truncate } from "@/server/core/text/text";
import { readConversation } from "@/server/runs/read-conversation";

const SHOWN_OUTPUT_LENGTH = 30_000;
const SHOWN_ACTIONS_LENGTH = 10_000;
const ACTION_LENGTH = 400;
const REASON_LENGTH = 1000;

type Decision = Pick<Grade, "holds" | "reason">;

export interface Grading {
  grades: Grade[];
  /** The failure that a refuting Verify Command reported. */
  event?: Reported["failure"];
}

export interface GradedTrial {
  drive: TrialDrive;
  subject: PinnedSubject;
  trial: Pick<Rows.Trial, "measurementId" | "index" | "runId" | "gradesJson" | "changesJson">;
  input: TrialInput;
  /** The run that a column names, which is started if there is none yet. */
  runOf: (column: "judgeRunId" | "verifyRunId", draft: () => RunDraft) => Promise<string>;
}

/** Checks a completed task against its criteria: first by the rules, then by the judge, then by the Verify Command. */
export async function gradeTrial(
  graded: GradedTrial,
  markdown: MarkdownWorkflow,
  observed: Observed,
): Promise<Grading> {
  const { platform } = graded.drive;
  const isMasked = observed.output.includes(MASK_START);
  const secrets = isMasked ? await knownSecrets(platform, await loadModelCatalog(platform)) : null;
  const ruled = gradeCriteria(markdown, graded.input, observed, (text) => secrets?.restore(text) ?? text);
  const output = excerpt(observed.output, SHOWN_OUTPUT_LENGTH);
  // When a trial is verified again, what a judge or a person has decided stands.
  const decided = gradesOf(graded.trial).filter(
    ({ by, holds, review }) => by === "judge" && (review !== undefined || holds !== null),
  );
  const earlier = (criterion: string): Grade | undefined => decided.find((it) => it.criterion === criterion);
  const grades = await askJudge(
    graded,
    ruled.map((grade) => earlier(grade.criterion) ?? grade),
    output,
  );
  // A person may overrule the judge, so the verifier also runs where only the judge objects.
  const hopeful = ruled.map((grade) => (grade.by === "judge" ? { ...grade, holds: true } : grade));
  if (!markdown.verify || verdictOf(hopeful).verification !== "confirmed") return { grades };
  const verified = earlier(VERIFIER_CRITERION);
  if (verified) return { grades: [...grades, verified] };
  const { event, ...decision } = await runVerifier(graded, markdown.verify, output);
  const by = markdown.verify.kind === "agent" ? "judge" : "command";
  return { grades: [...grades, { criterion: VERIFIER_CRITERION, by, ...decision }], event };
}

async function askJudge(graded: GradedTrial, grades: Grade[], output: string): Promise<Grade[]> {
  const { drive, subject, trial, input } = graded;
  const open = grades.filter(({ by, holds, review }) => by === "judge" && holds === null && !review);
  if (open.length === 0) return grades;
  const changes = trial.changesJson === null ? null : fromStored(storedText, trial.changesJson);
  const statements = open.map(({ statement = "" }) => statement);
  const artifacts = await describeArtifacts(graded);
  const actions = await describeActions(graded);
  const runId = await graded.runOf("judgeRunId", () =>
    judgeRun(subject, input, statements, { output, changes, artifacts, actions }),
  );
  const run = await finishChildRun(drive, runId);
  const decisions = await readDecisions(drive, run, open.length);
  await closeIfPaused(drive, run);
  return grades.map((grade) => ({ ...grade, ...decisions[open.indexOf(grade)] }));
}

/** The row is read anew, since the task's own run has stored them. */
async function describeArtifacts({
  drive,
  trial: { measurementId, index },
}: GradedTrial): Promise<string | null> {
  const { db } = drive.platform;
  const trial = await db.trial.findFirst({ where: { measurementId, index } });
  if (!trial) return null;
  const files = (await artifactTexts(db, trial, SHOWN_OUTPUT_LENGTH)).map(
    ({ name, size, kind, text }) =>
      `=== ${ARTIFACTS_FOLDER}/${name} (${formatSize(size)})\n${text ?? (kind === "image" ? "An image. read_file shows it." : "Not text.")}`,
  );
  return files.join("\n") || null;
}

/** Only for a prompt, whose one agent is the subject. */
async function describeActions({ drive, subject, trial }: GradedTrial): Promise<string | null> {
  const { db } = drive.platform;
  if (subject.markdown?.subject.kind !== "agent") return null;
  const call = await db.agentCall.findFirst({ where: { runId: trial.runId ?? "" }, select: { id: true } });
  const lines = (call ? await readConversation(db, call.id) : []).flatMap((message) => {
    if (message.role === "tool") return message.isError ? `(${message.name} failed)` : [];
    const calls = message.role === "assistant" ? message.toolCalls : [];
    return calls.map(({ name, input }) => truncate(`${name} ${JSON.stringify(input)}`, ACTION_LENGTH));
  });
  return excerpt(lines.join("\n"), SHOWN_ACTIONS_LENGTH) || null;
}

async function readDecisions({ platform }: TrialDrive, run: RunRow, asked: number): Promise<Decision[]> {
  const calls = await platform.db.agentCall.findMany({
    where: { runId: run.id },
    select: { answerJson: true, error: true },
    orderBy: { position: "asc" },
  });
  return Array.from({ length: asked }, (_, at) => {
    const { answerJson = null, error = null } = calls[at] ?? {};
    const answer = answerJson === null ? null : opaqueFromStored(answerJson);
    if (isRecord(answer) && typeof answer.holds === "boolean")
      return { holds: answer.holds, reason: shorten(typeof answer.reason === "string" ? answer.reason : "") };
    return {
      holds: null,
      reason: `The judge failed. ${shorten(error ?? run.reason ?? "Its run was deleted.")}`,
    };
  });
}

async function runVerifier(
  { drive, subject, trial, input, runOf }: GradedTrial,
  command: Command,
  output: string,
): Promise<Decision & Pick<Grading, "event">> {
  const { db } = drive.platform;
  const checked = { runId: trial.runId, output };
  const run = await finishChildRun(
    drive,
    await runOf("verifyRunId", () => verifyRun(subject, command, input, checked)),
  );
  throwIfModelIsOut(run);
  const failure = await readRunFailure(db, run);
  await closeIfPaused(drive, run);
  const said = await readObserved(db, run.id);
  if (failure || !said)
    return {
      holds: null,
      reason: `The verifier broke. ${shorten(failure?.message ?? "Its run was deleted.")}`,
    };
  const answer = command.kind === "agent" ? parseJson(said.output) : undefined;
  const why = shorten(isRecord(answer) ? String(answer.reason) : said.output);
  if (isRecord(answer) ? answer.confirmed === true : said.exitCode === 0)
    return { holds: true, reason: isRecord(answer) ? why : "" };
  const { failure: event } = await readReported(db, run.id);
  return { holds: false, reason: `The verifier refuted it. ${why}`.trim(), event };
}

function shorten(reason: string): string {
  return excerpt(reason.trim(), REASON_LENGTH);
}
