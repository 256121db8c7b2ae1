"use client";

import type { ReactNode } from "react";
import { StatusBadge } from "@/app/_work/status-badge";
import { WorkCard, WorkHeading } from "@/app/_work/work-card";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { CategoryBars } from "./category-bars";
import { MeasurementControls } from "./measurement-controls";
import { MeasurementNotice } from "./measurement-notice";
import { MeasurementPlanCard } from "./measurement-plan";
import { BaselineBadge } from "./measurement-status";
import { MeasurementTrials } from "./measurement-trials";
import { IntervalBar, Rate } from "./rate";
import { useLiveMeasurement } from "./use-live-measurement";
import { rankVariants, VariantTable } from "./variant-table";
import { LibraryTable } from "./library-table";

export function MeasurementCard({ id }: { id: string }): ReactNode {
  const query = useLiveMeasurement(id);
  return (
    <WorkCard
      kind="measurement"
      id={id}
      live={query}
      plan={(measurement) => <MeasurementPlanCard measurement={measurement} />}
      controls={(measurement) => <MeasurementControls measurement={measurement} size="sm" />}
    >
      {(measurement) => <Progress measurement={measurement} isStale={query.isStale} />}
    </WorkCard>
  );
}

function Progress({ measurement, isStale }: { measurement: MeasurementDetail; isStale: boolean }): ReactNode {
  const { id, status } = measurement;
  return (
    <>
      <WorkHeading
        title={`Measurement of ${measurement.isInLibrary ? "all workflows" : measurement.workflow}`}
      >
        {measurement.baselineId === id && <BaselineBadge />}
        <StatusBadge status={status} />
      </WorkHeading>
      {measurement.startedAt !== null && <MeasurementTrials measurement={measurement} />}
      {measurement.peers.length > 0 && measurement.startedAt !== null && (
        <div className="rounded-md border">
          {measurement.isInLibrary ? (
            <LibraryTable members={measurement.peers} currentId={id} />
          ) : (
            <VariantTable ranked={rankVariants(measurement.peers)} currentId={id} />
          )}
        </div>
      )}
      {measurement.runs > 0 && measurement.peers.length === 0 && (
        <div className="flex items-center gap-4 pr-1.5">
          <Rate figures={measurement} />
          <IntervalBar figures={measurement} className="flex-1" />
        </div>
      )}
      <CategoryBars categories={measurement.categories} />
      <MeasurementNotice measurement={measurement} isStale={isStale} />
    </>
  );
}
