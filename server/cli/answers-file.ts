import fs from "node:fs/promises";
import { errorMessage, MusterError } from "@/server/core/errors";
import { isRecord } from "@/server/core/json";
import type { GivenAnswers } from "@/server/core/runs/given-answers";
import { formatBytes, MAX_ARGS_BYTES } from "@/server/definitions/scripts/limits";
import { decodeText } from "@/server/platform/decode-text.mjs";
import { unlessMissing } from "@/server/platform/paths";

const SHAPE = 'It must hold one JSON object of answers by label, such as {"review": "Looks good"}.';

/** Read here, so that a remote server gets its content. */
export async function readAnswersFile(file: string): Promise<GivenAnswers> {
  const entry = await unlessMissing(fs.stat(file));
  if (!entry || entry.isDirectory())
    throw new MusterError("not-found", `There is no answers file ${file}. ${SHAPE}`);
  if (entry.size > MAX_ARGS_BYTES)
    throw new MusterError(
      "too-large",
      `${file} is over the limit of ${formatBytes(MAX_ARGS_BYTES)}. Shorten it.`,
    );
  let answers: unknown;
  try {
    answers = JSON.parse(decodeText(await fs.readFile(file)));
  } catch (error) {
    throw new MusterError(
      "invalid-input",
      `${file} cannot be read as JSON: ${errorMessage(error)}. ${SHAPE}`,
    );
  }
  if (isRecord(answers)) return answers as GivenAnswers;
  throw new MusterError("invalid-input", `${file} holds no object. ${SHAPE}`);
}
