import type { ReactNode } from "react";
import { ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { OutageNotice } from "@/app/_work/work-notices";
import { formatRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";

/** Why a measurement waits or ended early, and whether it met its gate. */
export function MeasurementNotice(props: { measurement: MeasurementDetail; isStale: boolean }): ReactNode {
  const { status, reason, missingWorker, gate, setupRunId, stoppedFor } = props.measurement;
  const setup = status === "failed" && setupRunId && (
    <ButtonLink size="sm" href={`/runs/${setupRunId}`}>
      Open the set-up run
    </ButtonLink>
  );
  const isCapped = stoppedFor?.endsWith("-cap");
  return (
    <>
      <OutageNotice isStale={props.isStale} missingWorker={missingWorker} />
      {reason && (
        <Callout tone={status === "failed" ? "danger" : isCapped ? "warning" : "neutral"} action={setup}>
          {reason}
        </Callout>
      )}
      {gate && gate.isMet !== null && (
        <Callout tone={gate.isMet ? "success" : "danger"}>
          It {gate.isMet ? "met" : "missed"} its gate of {formatRate(gate.minRate)}.
        </Callout>
      )}
    </>
  );
}
