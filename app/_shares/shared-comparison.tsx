import type { ReactNode } from "react";
import { IntervalBar, Rate } from "@/app/_measurements/rate";
import { VerdictBanner } from "@/app/_measurements/verdict-banner";
import { Callout } from "@/app/_ui/callout";
import { Card } from "@/app/_ui/card";
import { DiffView } from "@/app/_ui/diff-view";
import { Section } from "@/app/_ui/page-frame";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import { comparisonRows } from "@/server/core/measurements/measurement-text";
import type { SharedComparison } from "@/server/core/share-view";
import { SharedHeading } from "./shared-heading";

export function SharedComparisonView({ comparison }: { comparison: SharedComparison }): ReactNode {
  const { workflow, verdict, summary, warnings, before, after, details } = comparison;
  const [, ...rows] = comparisonRows(comparison);
  const head = ["Figure", "Before", "After", "Change"].map((title, column) => (
    <Th key={title} numeric={column > 0}>
      {title}
    </Th>
  ));
  return (
    <>
      <SharedHeading title={workflow}>Two measurements, compared</SharedHeading>
      <VerdictBanner verdict={verdict} summary={summary} />
      {warnings.length > 0 && (
        <Callout tone="warning">
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Callout>
      )}
      <Section title="Success rate" description="With 95% intervals, on an axis from 0 to 100%.">
        <Card className="divide-y">
          {Object.entries({ Before: before, After: after }).map(([side, figures]) => (
            <div key={side} className="flex items-center gap-4 px-4 py-2.5">
              <span className="w-12 font-medium">{side}</span>
              <Rate figures={figures} className="min-w-24" />
              <IntervalBar figures={figures} isMuted={side === "Before"} className="mx-2 flex-1" />
            </div>
          ))}
        </Card>
      </Section>
      <Card>
        <Table label="Other figures" head={head}>
          {rows.map((row) => (
            <Tr key={row[0]}>
              {row.map((cell, column) => (
                <Td key={column} numeric={column > 0}>
                  {cell}
                </Td>
              ))}
            </Tr>
          ))}
        </Table>
      </Card>
      {details?.diff && (
        <Section title="What changed">
          <DiffView patch={details.diff} />
        </Section>
      )}
    </>
  );
}
