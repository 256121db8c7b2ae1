import type { ReactNode } from "react";
import { measurementHref } from "@/app/_measurements/links";
import { SearchFindings } from "@/app/_tuning/search-findings";
import { Card } from "@/app/_ui/card";
import { cn } from "@/app/_ui/cn";
import { Section } from "@/app/_ui/page-frame";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatInterval } from "@/server/core/measurements/measurement-text";
import type { OptimizationDetail } from "@/server/core/optimizations/optimization-view";
import { formatUsd } from "@/server/core/text/format";
import { describePoint } from "@/server/core/tuning/search-text";
import type { SearchPoint, SearchView } from "@/server/core/tuning/search-view";
import { OptimizationStats } from "./optimization-stats";
import { SearchPlot } from "./search-plot";

export function SearchResults({
  optimization,
  search,
}: {
  optimization: OptimizationDetail;
  search: SearchView;
}): ReactNode {
  const { phases, points } = search;
  const head = (
    <>
      <Th>Result</Th>
      {phases.map((phase) => (
        <Th key={phase} className="max-sm:hidden">
          {phase}
        </Th>
      ))}
      <Th numeric>Cost of a run</Th>
      <Th numeric>Passed</Th>
    </>
  );
  return (
    <>
      <SearchFindings optimization={optimization} />
      <OptimizationStats optimization={optimization} />
      <SearchPlot points={points} targetRate={optimization.options.targetRate} />
      {points.length > 0 && (
        <Section
          title="Combinations"
          description="Cheapest first. Screening trials only steer the search, so the proven one shows its fresh trials alone."
        >
          <Card>
            <Table label="Combinations" head={head}>
              {points.map((point) => (
                <PointRow key={JSON.stringify(point.phaseModels)} point={point} phases={phases} />
              ))}
            </Table>
          </Card>
        </Section>
      )}
    </>
  );
}

function PointRow({ point, phases }: { point: SearchPoint; phases: string[] }): ReactNode {
  const { phaseModels, status, isFrontier, costUsd, passed, runs, interval } = point;
  const modelOf = (phase: string): string => phaseModels?.[phase] ?? "As it is";
  return (
    <Tr className={cn(status === "proven" && "bg-success-soft")}>
      <Td>
        <RowLink href={measurementHref(point.measurementId)}>{describePoint(point)}</RowLink>
        {isFrontier && <span className="text-fg-muted"> · frontier</span>}
        {phaseModels &&
          phases.map((phase) => (
            <p key={phase} className="text-xs wrap-anywhere text-fg-muted sm:hidden">
              {phase}: {modelOf(phase)}
            </p>
          ))}
      </Td>
      {phases.map((phase) => (
        <Td key={phase} className="wrap-anywhere max-sm:hidden">
          {modelOf(phase)}
        </Td>
      ))}
      <Td numeric>{formatUsd(costUsd)}</Td>
      <Td numeric>
        {passed} of {runs}
        <p title="95% interval" className="text-xs text-fg-muted">
          {formatInterval(interval)}
        </p>
      </Td>
    </Tr>
  );
}
