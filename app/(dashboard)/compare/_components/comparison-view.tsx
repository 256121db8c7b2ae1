import { useMutation, useQuery } from "@tanstack/react-query";
import { Scale } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { DeltaTable, RatesOnOneAxis } from "@/app/_measurements/comparison-figures";
import { measurementHref } from "@/app/_measurements/links";
import { MeasurementCard } from "@/app/_measurements/measurement-card";
import { SideBySide } from "@/app/_measurements/side-by-side";
import { useLiveMeasurement } from "@/app/_measurements/use-live-measurement";
import { VerdictBanner } from "@/app/_measurements/verdict-banner";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { DiffView } from "@/app/_ui/diff-view";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { Warnings } from "@/app/_work/work-notices";
import type { Comparison } from "@/server/core/measurements/measurement-view";
import { hasEnded } from "@/server/core/runs/run-status";
import { CaseChanges } from "./case-changes";
import { PhaseChanges } from "./phase-changes";

export function ComparisonView({ comparison }: { comparison: Comparison }): ReactNode {
  const { verdict, summary, before, after, settlement, cannotSettle } = comparison;
  const old = useLiveMeasurement(before.id).data;
  const fresh = useLiveMeasurement(after.id).data;
  const isOpen = verdict === "inconclusive" && before.id !== after.id && hasEnded(after.status);
  const isSettling = settlement !== null && !hasEnded(settlement.status);
  const variants = before.variant && after.variant && before.variant !== after.variant ? [before, after] : [];
  const peers = after.peerIds.includes(before.id) ? fresh?.peers : undefined;
  const links = Object.entries({ before, after }).map(([side, { id }]) => (
    <Link key={side} href={measurementHref(id)} prefetch={false} className="link">
      Trials {side}
    </Link>
  ));
  return (
    <>
      <VerdictBanner
        verdict={verdict}
        summary={summary}
        action={isOpen && !isSettling && cannotSettle === null && <SettleButton comparison={comparison} />}
      />
      {isOpen && cannotSettle && (
        <Callout tone="neutral">More trials cannot settle this. {cannotSettle}</Callout>
      )}
      {settlement && (
        <Section title="Fresh trials of both versions">
          <MeasurementCard key={settlement.id} id={settlement.id} />
        </Section>
      )}
      <Warnings warnings={comparison.warnings} />
      <RatesOnOneAxis before={before} after={after} />
      <div className="grid items-start gap-5 xl:grid-cols-2">
        <Section title="Figures" actions={links}>
          <DeltaTable
            comparison={comparison}
            trials={old && fresh && { before: old.trials, after: fresh.trials }}
          />
        </Section>
        <Section title="What changed">
          <VersionDiff comparison={comparison} />
        </Section>
      </div>
      <CaseChanges cases={comparison.cases} />
      <PhaseChanges phases={comparison.phases} />
      <SideBySide measurements={peers ?? variants} />
    </>
  );
}

function SettleButton({ comparison: { before, after } }: { comparison: Comparison }): ReactNode {
  const settle = useMutation(useTRPC().measurements.settle.mutationOptions());
  if (!useHasRole("member")) return null;
  return (
    <Button
      variant="primary"
      icon={Scale}
      pending={settle.isPending}
      onClick={() => settle.mutate({ beforeId: before.id, afterId: after.id })}
    >
      Settle it with more trials
    </Button>
  );
}

function VersionDiff({ comparison }: { comparison: Comparison }): ReactNode {
  const { before, after, diff, changedFiles } = comparison;
  const canReadFiles = useHasRole("member") && changedFiles.length > 0;
  const files = useQuery(
    useTRPC().overview.filesDiff.queryOptions(
      { beforeId: before.id, afterId: after.id },
      { enabled: canReadFiles },
    ),
  );
  const note = (text: string): ReactNode => <Callout tone="neutral">{text}</Callout>;
  if (diff === null) return note("One side was imported, so its text is not known.");
  if (!canReadFiles) {
    return (
      <>
        {diff ? (
          <DiffView patch={diff} className="max-h-112" />
        ) : (
          note("The workflow's text is the same on both sides.")
        )}
        {changedFiles.length > 0 && note(`Files that differ: ${changedFiles.join(", ")}`)}
      </>
    );
  }
  return (
    <QueryState query={files}>
      {({ patch, isCut, hasWorkflow }) => (
        <>
          <DiffView patch={hasWorkflow ? patch : diff + patch} className="max-h-112" />
          {isCut && note(`The diff is too long to show whole. Files that differ: ${changedFiles.join(", ")}`)}
        </>
      )}
    </QueryState>
  );
}
