import { formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";

/** Model calls that got no reply, because they were stopped or their worker died. */
export interface PossiblyBilled {
  calls: number;
  /** An estimate for their prompts, which the run's cost includes. Null where it cannot be made. */
  costUsd: number | null;
}

export function describePossiblyBilled({ calls, costUsd }: PossiblyBilled): string {
  const cost =
    costUsd === null
      ? "The cost includes nothing for that."
      : `The cost includes an estimate of ${formatUsd(costUsd)}.`;
  return `${count(calls, "model call")} lost in flight, and possibly billed. ${cost}`;
}
