import type { TaskOutput } from "@/server/measurements/task-output";
import { BoundedText } from "@/server/platform/bounded-text";

/** Criteria see the start and the end of a longer output. */
export const MAX_OUTPUT_LENGTH = 8_000_000;

export interface TaskResult extends TaskOutput {
  ending: "done" | "timed-out" | "aborted";
  /** Why it failed, if it did. */
  problem: string | null;
}

export function excerpt(text: string, maxLength: number): string {
  return new BoundedText(maxLength).append(text).toString();
}
