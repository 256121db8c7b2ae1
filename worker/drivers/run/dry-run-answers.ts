import type { AgentOutcome } from "@/server/core/agents/agent-outcome";
import { isRecord, type Json, type JsonSchema } from "@/server/core/json";
import type { GivenAnswers } from "@/server/core/runs/given-answers";
import type { AskRequest, ShellRequest, StepOutcome } from "@/server/core/runs/steps";
import { truncate } from "@/server/core/text/text";
import { compileAnswerSchema } from "@/server/definitions/scripts/answer-schema";
import { QUIET_SUCCESS } from "@/server/definitions/scripts/step-stand-in";
import type { AskedCall } from "./call-ledger";
import type { CallRecorder } from "./call-recorder";
import type { DriveState } from "./drive-state";

/** The answer that a dry run was given under this label. */
export function givenAnswer(answers: GivenAnswers | undefined, label: string): Json | undefined {
  return answers && Object.hasOwn(answers, label) ? answers[label] : undefined;
}

/** Stands in for an agent. A given null makes it fail, so that a script's handling of that can be tried. */
export function answerInDryRun(
  { request, call, placeholder }: AskedCall,
  recorder: CallRecorder,
  answers: GivenAnswers | undefined,
): AgentOutcome {
  const given = givenAnswer(answers, call.label);
  const made = placeholder?.() ?? null;
  const source = given === undefined ? "is a placeholder" : "comes from the answers file";
  recorder.onMessage({ role: "user", text: request.prompt });
  recorder.onMessage({
    role: "notice",
    text: `This is a dry run. No model was asked, and the answer ${source}.`,
  });
  if (given === undefined) return { status: "answered", answer: made, tries: 0 };
  if (given === null)
    return {
      status: "failed",
      cause: "empty-answer",
      message: "The answers file gives null for it.",
      tries: 0,
    };
  const message = misfit(call.label, given, request.schema);
  return message === null
    ? { status: "answered", answer: given, tries: 0 }
    : { status: "failed", cause: "schema", message, tries: 0 };
}

/** A misspelled label would otherwise leave its call with a placeholder, unnoticed. */
export async function warnOfUnusedAnswers({
  platform,
  journal,
  log,
  run,
  settings,
}: DriveState): Promise<void> {
  if (!settings.answers) return;
  await journal.commit();
  const query = { where: { runId: run.id }, select: { label: true } };
  const calls = [
    ...(await platform.db.agentCall.findMany(query)),
    ...(await platform.db.stepCall.findMany(query)),
  ];
  const used = new Set(calls.map(({ label }) => label));
  const unused = Object.keys(settings.answers).filter((label) => !used.has(label));
  if (unused.length === 0) return;
  const listed = truncate(unused.map((label) => JSON.stringify(label)).join(", "), 1000);
  log.warnOnce(`No call had these labels of the answers file: ${listed}.`);
}

const COMMAND_RESULT: JsonSchema = {
  type: "object",
  properties: {
    exitCode: { type: "integer", minimum: 0, maximum: 255 },
    stdout: { type: "string" },
    stderr: { type: "string" },
    timedOut: { type: "boolean" },
  },
  additionalProperties: false,
};

/** A command's answer may leave fields out, or be only its output. */
export function readGivenStep(request: ShellRequest | AskRequest, label: string, given: Json): StepOutcome {
  if (request.kind === "ask") {
    const schema = request.choices ? { enum: request.choices } : request.schema;
    const error = given === null ? null : misfit(label, given, schema);
    return error === null ? { value: given } : { error };
  }
  const fields = typeof given === "string" ? { stdout: given } : given;
  const error = misfit(label, fields, COMMAND_RESULT);
  return error === null ? { value: { ...QUIET_SUCCESS, ...(isRecord(fields) && fields) } } : { error };
}

function misfit(label: string, given: Json, schema: JsonSchema | undefined): string | null {
  const problems = schema ? compileAnswerSchema(schema).check(given) : [];
  if (problems.length === 0) return null;
  return `What the answers file gives for ${JSON.stringify(label)} does not fit: ${problems.join("; ")}.`;
}
