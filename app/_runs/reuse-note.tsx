import { History } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Callout } from "@/app/_ui/callout";
import type { CallSummary } from "@/server/core/runs/run-view";
import { formatUsd } from "@/server/core/text/format";

/** Where an agent's answer was taken from, or why it could not be taken. */
export function ReuseNote({ call, hasOrigin }: { call: CallSummary; hasOrigin: boolean }): ReactNode {
  const { origin, whyRan, model } = call;
  if (whyRan !== null) {
    return (
      <Callout tone="neutral" title="Why it ran">
        {whyRan}
      </Callout>
    );
  }
  if (origin === null) return null;
  return (
    <Callout tone="neutral" icon={History} title="Taken from an earlier run">
      It was first given{model && ` by ${model}`}
      {origin.costUsd !== null && `, for ${formatUsd(origin.costUsd)}`}. This run paid nothing for it.{" "}
      {hasOrigin ? (
        <Link
          href={`/runs/${origin.runId}?tab=agents&agent=${origin.callId}`}
          prefetch={false}
          className="link"
        >
          Open the original
        </Link>
      ) : (
        "That run has been erased, and its conversation is kept below."
      )}
    </Callout>
  );
}
