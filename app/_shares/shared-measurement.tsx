import type { ReactNode } from "react";
import { CategoryBadge, CategoryBars } from "@/app/_measurements/category-bars";
import { MeasurementStats, Streaks } from "@/app/_measurements/measurement-stats";
import { describeProgress } from "@/app/_measurements/measurement-status";
import { TRIAL_LOOKS, TrialStrip } from "@/app/_measurements/trial-strip";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { rankCategories } from "@/server/core/categories/category";
import type { SharedMeasurement, SharedTrial } from "@/server/core/share-view";
import { type Selection, SharedDetails } from "./shared-details";
import { WorkHeading, WorkNotice } from "./shared-heading";

export function SharedMeasurementView(props: Selection & { measurement: SharedMeasurement }): ReactNode {
  const { measurement, ...selection } = props;
  const { trials, details, categories } = measurement;
  return (
    <>
      <WorkHeading work={measurement} description="How reliably this workflow works" />
      <WorkNotice work={measurement} />
      <Section title="Trials" description={describeProgress(measurement)}>
        <TrialStrip trials={trials} planned={measurement.plannedRuns} />
      </Section>
      {measurement.runs > 0 && <MeasurementStats figures={measurement} />}
      <Streaks passK={measurement.passK} />
      {rankCategories(categories).length > 0 && (
        <Section title="Failures">
          <Card className="p-4">
            <CategoryBars categories={categories} />
          </Card>
        </Section>
      )}
      {details && (
        <SharedDetails
          title="What each trial gave"
          page={details.page}
          total={trials.length}
          headOf={(number) => <TrialHead trial={trials.find(({ index }) => index === number)} />}
          {...selection}
        />
      )}
    </>
  );
}

function TrialHead({ trial }: { trial: SharedTrial | undefined }): ReactNode {
  if (!trial) return null;
  const { label, tone, icon } = TRIAL_LOOKS[trial.outcome ?? "running"];
  return (
    <>
      <span className="min-w-14 font-medium">Trial {trial.index}</span>
      <Badge tone={tone} icon={icon}>
        {label}
      </Badge>
      {trial.category && <CategoryBadge category={trial.category} />}
    </>
  );
}
