"use client";

import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { statusOf } from "@/app/_client/describe-error";
import { MeasurementNotice } from "@/app/_measurements/measurement-notice";
import { MeasurementPlanCard } from "@/app/_measurements/measurement-plan";
import { MeasurementStats, Streaks } from "@/app/_measurements/measurement-stats";
import { MeasurementTrials } from "@/app/_measurements/measurement-trials";
import { SideBySide } from "@/app/_measurements/side-by-side";
import { useLiveMeasurement } from "@/app/_measurements/use-live-measurement";
import { Card } from "@/app/_ui/card";
import { NotFoundState } from "@/app/_ui/not-found-state";
import { PageBody, Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { useHotkeys } from "@/app/_ui/use-hotkeys";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { CaseGrid } from "./_components/case-grid";
import { MeasurementHeader } from "./_components/measurement-header";
import { RepairRoadmap } from "./_components/repair-roadmap";
import { TrialTable } from "./_components/trial-table";
import { TrialVerdicts } from "./_components/trial-verdicts";
import { LibraryTable } from "@/app/_measurements/library-table";

export default function MeasurementPage(): ReactNode {
  const query = useLiveMeasurement(useParams<{ id: string }>().id);
  useHotkeys({ f: focusNextFailure });
  if ([400, 404].includes(statusOf(query.error) ?? 0)) return <NotFoundState />;
  const isPlan = query.data?.status === "awaiting-approval";
  return (
    <PageBody width={isPlan ? "narrow" : "wide"}>
      <QueryState query={query}>
        {(measurement) => (
          <>
            <MeasurementHeader measurement={measurement} />
            <MeasurementNotice measurement={measurement} isStale={query.isStale} />
            {isPlan && <MeasurementPlanCard measurement={measurement} />}
            {measurement.startedAt !== null && <Results measurement={measurement} />}
          </>
        )}
      </QueryState>
    </PageBody>
  );
}

function Results({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  return (
    <>
      {measurement.isInLibrary && (
        <Section
          title="All workflows"
          description={`They run one after another, under one cap. Below is ${measurement.workflow}.`}
        >
          <Card className="max-h-96 overflow-y-auto">
            <LibraryTable members={measurement.peers} currentId={measurement.id} />
          </Card>
        </Section>
      )}
      <Card className="space-y-3 p-4">
        <MeasurementTrials measurement={measurement} />
        <Streaks passK={measurement.passK} />
      </Card>
      <MeasurementStats figures={measurement} />
      {!measurement.isInLibrary && <SideBySide measurements={measurement.peers} currentId={measurement.id} />}
      <CaseGrid measurement={measurement} />
      <TrialVerdicts measurement={measurement} />
      <RepairRoadmap measurement={measurement} />
      {measurement.trials.length > 0 && <TrialTable measurement={measurement} />}
    </>
  );
}

function focusNextFailure(): void {
  const failures = [...document.querySelectorAll<HTMLElement>("[data-failure]")];
  const current = failures.findIndex((failure) => failure === document.activeElement);
  failures[(current + 1) % failures.length]?.focus();
}
