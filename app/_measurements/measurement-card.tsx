"use client";

import type { ReactNode } from "react";
import { RunStatusBadge } from "@/app/_runs/run-status-badge";
import { WorkCardFooter } from "@/app/_runs/work-card-footer";
import { Card } from "@/app/_ui/card";
import { QueryState } from "@/app/_ui/query-state";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { CategoryBars } from "./category-bars";
import { measurementHref } from "./links";
import { MeasurementControls } from "./measurement-controls";
import { MeasurementNotice } from "./measurement-notice";
import { MeasurementPlanCard } from "./measurement-plan";
import { BaselineBadge } from "./measurement-status";
import { MeasurementTrials } from "./measurement-trials";
import { IntervalBar, Rate } from "./rate";
import { useLiveMeasurement } from "./use-live-measurement";
import { rankVariants, VariantTable } from "./variant-table";

/** A measurement's whole life in one card: its plan, then its trials at work, then its result. */
export function MeasurementCard({ id }: { id: string }): ReactNode {
  const query = useLiveMeasurement(id);
  if (query.data?.status === "awaiting-approval") return <MeasurementPlanCard measurement={query.data} />;
  return (
    <Card role="group" aria-label="Measurement">
      <QueryState query={query}>
        {(measurement) => <Progress measurement={measurement} isStale={query.isStale} />}
      </QueryState>
    </Card>
  );
}

function Progress({ measurement, isStale }: { measurement: MeasurementDetail; isStale: boolean }): ReactNode {
  const { id, status } = measurement;
  return (
    <>
      <div className="space-y-3 p-4">
        <header className="flex flex-wrap items-center gap-2">
          <h2 className="mr-auto text-base font-semibold wrap-anywhere">
            Measurement of {measurement.workflow}
          </h2>
          {measurement.baselineId === id && <BaselineBadge />}
          <RunStatusBadge status={status} />
        </header>
        {measurement.startedAt !== null && <MeasurementTrials measurement={measurement} />}
        {measurement.peers.length > 0 && measurement.startedAt !== null && (
          <div className="rounded-md border">
            <VariantTable ranked={rankVariants(measurement.peers)} currentId={id} />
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
      </div>
      <WorkCardFooter href={measurementHref(id)} label="Open measurement">
        <MeasurementControls measurement={measurement} size="sm" />
      </WorkCardFooter>
    </>
  );
}
