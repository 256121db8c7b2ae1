import { formatLocalTime } from "@/server/core/runs/quota-wait";
import { type Question, showAnswer } from "@/server/core/runs/step-view";
import { truncate } from "@/server/core/text/text";
import { plain } from "./output";

/** A question, and below it what kind of answer it takes. */
export function questionText({
  question,
  choices,
  schema,
  dueAt,
  default: fallback = null,
}: Question): string {
  const notes = [
    choices && `Choices: ${choices.map(showAnswer).join(" | ")}`,
    schema && `JSON that fits: ${truncate(JSON.stringify(schema), 1000)}`,
    dueAt &&
      `With no answer by ${formatLocalTime(dueAt)}, the script gets ${truncate(JSON.stringify(fallback), 200)}.`,
  ];
  return plain([question.trim(), ...notes.flatMap((note) => (note ? `  ${note}` : []))].join("\n"));
}

export function howToAnswer({ id, run, refusal }: Question): string {
  return plain(refusal ?? `Answer with: muster answer ${run.id} <value> --question ${id}`);
}
