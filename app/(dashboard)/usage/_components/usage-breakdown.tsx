import type { ReactNode } from "react";
import { totalTokens } from "@/app/_runs/run-figures";
import { Card, CardFooter } from "@/app/_ui/card";
import { Meter } from "@/app/_ui/meter";
import { Section } from "@/app/_ui/page-frame";
import { Select } from "@/app/_ui/select";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatTokens, formatUsd } from "@/server/core/text/format";
import { count } from "@/server/core/text/text";
import { describeUsageCost, labelOf } from "@/server/core/usage/usage-text";
import {
  USAGE_KEYS,
  type UsageFigures,
  type UsageKey,
  type UsageReport,
} from "@/server/core/usage/usage-view";

const SHOWN_ROWS = 200;

const DETAILS: Record<string, (figures: UsageFigures) => string> = {
  Calls: ({ calls }) => calls.toLocaleString("en-US"),
  Tokens: (figures) => formatTokens(totalTokens(figures)),
  "Reuse saved": ({ reuseSavedUsd }) => formatUsd(reuseSavedUsd),
  "Caching saved": ({ cacheSavedUsd }) => formatUsd(cacheSavedUsd),
};

interface BreakdownProps {
  report: UsageReport;
  /** What is asked for, which the report follows a moment later. */
  by: UsageKey[];
  onChange: (by: UsageKey[]) => void;
}

export function UsageBreakdown({
  report,
  by: [first = "person", second],
  onChange,
}: BreakdownProps): ReactNode {
  const { by, rows, total } = report;
  const choices = (
    <>
      <Select
        aria-label="Group by"
        className="w-36"
        value={first}
        options={USAGE_KEYS.map((value) => ({ value, label: `By ${value}` }))}
        onValueChange={(key) => onChange(second && second !== key ? [key, second] : [key])}
      />
      <Select<UsageKey | "">
        aria-label="Then by"
        className="w-40"
        value={second ?? ""}
        options={[
          { value: "", label: "And nothing else" },
          ...USAGE_KEYS.filter((key) => key !== first).map((value) => ({ value, label: `And ${value}` })),
        ]}
        onValueChange={(key) => onChange(key ? [first, key] : [first])}
      />
    </>
  );
  const head = (
    <>
      {by.map((key) => (
        <Th key={key} className="capitalize">
          {key}
        </Th>
      ))}
      <Th className="max-sm:hidden">Share of spend</Th>
      <Th numeric>Cost</Th>
      {Object.keys(DETAILS).map((title) => (
        <Th key={title} numeric className="max-md:hidden">
          {title}
        </Th>
      ))}
    </>
  );
  return (
    <Section title="Breakdown" actions={choices}>
      <Card>
        <Table label="Usage" head={head}>
          {rows.slice(0, SHOWN_ROWS).map((row, index) => (
            <Tr key={index}>
              {by.map((key) => (
                <Td key={key} className="wrap-anywhere">
                  {labelOf(row, key)}
                </Td>
              ))}
              <Td className="w-40 max-sm:hidden">
                <Meter
                  label={`${formatUsd(row.pricedCostUsd)} of ${formatUsd(total.pricedCostUsd)}`}
                  total={total.pricedCostUsd}
                  parts={[{ amount: Math.max(0, row.pricedCostUsd), className: "bg-accent" }]}
                />
              </Td>
              <FigureCells figures={row} />
            </Tr>
          ))}
          <Tr className="font-semibold">
            <Td colSpan={by.length}>Total</Td>
            <Td className="max-sm:hidden" />
            <FigureCells figures={total} />
          </Tr>
        </Table>
        {rows.length > SHOWN_ROWS && (
          <CardFooter>
            The total and the CSV also have the other {count(rows.length - SHOWN_ROWS, "row")}.
          </CardFooter>
        )}
      </Card>
    </Section>
  );
}

function FigureCells({ figures }: { figures: UsageFigures }): ReactNode {
  return (
    <>
      <Td numeric>{describeUsageCost(figures)}</Td>
      {Object.entries(DETAILS).map(([title, cell]) => (
        <Td key={title} numeric className="text-fg-muted max-md:hidden">
          {cell(figures)}
        </Td>
      ))}
    </>
  );
}
