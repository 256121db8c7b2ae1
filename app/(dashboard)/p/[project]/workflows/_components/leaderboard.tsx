import { Gauge, Trophy } from "lucide-react";
import type { ReactNode } from "react";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { LeaderboardTable } from "@/app/_measurements/leaderboard-table";
import { MeasureDialog } from "@/app/_measurements/measure-dialog";
import { SideBySide } from "@/app/_measurements/side-by-side";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import type { LeaderboardEntry } from "@/server/core/measurements/measurement-view";
import { RANKING_RULE } from "@/server/core/measurements/measurement-text";
import type { Listed } from "./library";

const CHARTED_WORKFLOWS = 3;

export function Leaderboard({
  entries,
  library,
}: {
  entries: LeaderboardEntry[];
  library: Listed[];
}): ReactNode {
  const projectId = useProject().id;
  const canMeasure = useHasRole("member");
  if (entries.length === 0) return <FirstMeasurement />;
  const groups = [...new Set(entries.map(({ workflow }) => workflow))]
    .map((name) => ({ name, variants: entries.filter(({ workflow }) => workflow === name) }))
    .filter(({ variants }) => variants.length > 1);
  const measure = (entry: LeaderboardEntry): ReactNode => (
    <MeasureDialog
      projectId={projectId}
      name={entry.workflow}
      like={[entry]}
      trigger={
        <Button size="sm" icon={Gauge} aria-label={`Measure ${entry.workflow}`}>
          Measure
        </Button>
      }
    />
  );
  return (
    <>
      <Section title="Leaderboard" description={RANKING_RULE}>
        <Card>
          <LeaderboardTable
            entries={entries}
            note={({ workflow }) => library.find(({ name }) => name === workflow)?.description}
            action={canMeasure ? measure : undefined}
          />
        </Card>
      </Section>
      {groups.slice(0, CHARTED_WORKFLOWS).map(({ name, variants }) => (
        <SideBySide key={name} title={`${name}, side by side`} measurements={variants} />
      ))}
    </>
  );
}

function FirstMeasurement(): ReactNode {
  return (
    <Card>
      <EmptyState icon={Trophy} title="Nothing has been measured yet" className="py-8">
        Measure a workflow to see how often it works, and why it fails.
      </EmptyState>
    </Card>
  );
}
