import { formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";

/** What a plan expects to take from earlier runs, as far as a dry run on those answers can tell. */
export interface ExpectedReuse {
  answers: number;
  /** What they once cost. Null when that is unknown. */
  savedUsd: number | null;
  /** The agents that would still be asked. */
  asked: number;
  phases: { title: string; answers: number }[];
}

export function describeExpectedReuse({ answers, savedUsd, asked }: ExpectedReuse): string {
  const cost = answers === 0 || savedUsd === null ? "" : `, which cost ${formatUsd(savedUsd)},`;
  return `It expects to take ${count(answers, "earlier answer")}${cost} and to ask ${count(asked, "agent")}.`;
}

/** Null when nothing is known to be saved. */
export function describeSavings(savedUsd: number | null): string | null {
  return savedUsd ? `Answers taken from earlier runs saved ${formatUsd(savedUsd)}.` : null;
}
