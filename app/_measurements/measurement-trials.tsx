"use client";

import type { ReactNode } from "react";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import { describeProgress } from "./measurement-status";
import { TrialStrip } from "./trial-strip";
import { useLiveMeasurement } from "./use-live-measurement";

/** A measurement's strip. One that settles a comparison also shows the old version's. */
export function MeasurementTrials({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  if (measurement.rivalId === null) return <Side measurement={measurement} />;
  return (
    <>
      <OldSide key={measurement.status} id={measurement.rivalId} />
      <Side title="New version" measurement={measurement} />
    </>
  );
}

function OldSide({ id }: { id: string }): ReactNode {
  const { data } = useLiveMeasurement(id);
  return data && <Side title="Old version" measurement={data} />;
}

function Side({ title, measurement }: { title?: string; measurement: MeasurementDetail }): ReactNode {
  const { trials, status, plannedRuns } = measurement;
  return (
    <div className="space-y-2">
      <p className="text-fg-muted tabular-nums">
        {title && <span className="mr-2 font-medium text-fg">{title}</span>}
        {describeProgress(measurement)}
      </p>
      <TrialStrip label={title} trials={trials} planned={isLive(status) ? plannedRuns : 0} />
    </div>
  );
}
