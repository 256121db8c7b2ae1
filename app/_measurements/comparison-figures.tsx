import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatDuration, formatUsd } from "@/server/core/text/format";
import { changeOf, verifiedTally } from "@/server/core/measurements/measurement-figures";
import { formatRate, formatTurns, hasOwnScore } from "@/server/core/measurements/measurement-text";
import type { Change, Comparison, Figures, TrialView } from "@/server/core/measurements/measurement-view";
import { shiftOf } from "@/server/core/statistics/shift";
import { fixedVerdict, type Verdict } from "@/server/core/statistics/verdicts";
import { IntervalBar, Rate } from "./rate";

type Compared = Pick<
  Comparison,
  | "verdict"
  | "costPerSuccessUsd"
  | "successRate"
  | "avgTurns"
  | "avgCostUsd"
  | "avgDurationMs"
  | "efficiency"
  | "categories"
> & { before: Figures; after: Figures };

type TrialFigure = "score" | "turns" | "costUsd" | "durationMs" | "efficiency";
type Format = (figure: number | null) => string;

const DIRECTIONS: Record<Verdict, number> = { improved: 1, regressed: -1, inconclusive: 0 };
const AXIS_LABELS = ["0%", "25%", "50%", "75%", "100%"];

const points: Format = (share) => `${Math.round((share ?? 0) * 100)} points`;
const signed = (amount: number, format: Format): string =>
  `${amount < 0 ? "−" : "+"}${format(Math.abs(amount))}`;

/** Both rates on one axis, where the overlap of their intervals shows how little a few trials prove. */
export function RatesOnOneAxis({ before, after }: Pick<Compared, "before" | "after">): ReactNode {
  return (
    <Card
      role="group"
      aria-label="Success rates"
      className="grid grid-cols-[auto_1fr] items-center gap-x-6 gap-y-3 p-4 pr-7"
    >
      {Object.entries({ Before: before, After: after }).map(([side, figures]) => (
        <div key={side} className="contents">
          <div className="flex gap-x-4 max-sm:flex-col sm:items-center">
            <span className="w-12 font-medium">{side}</span>
            <Rate figures={figures} />
          </div>
          <IntervalBar figures={figures} isMuted={side === "Before"} className="h-4" />
        </div>
      ))}
      <span className="text-xs text-fg-subtle">95% intervals</span>
      <div aria-hidden className="flex justify-between text-xs text-fg-subtle tabular-nums">
        {AXIS_LABELS.map((label) => (
          <span key={label} className="flex w-0 justify-center">
            {label}
          </span>
        ))}
      </div>
    </Card>
  );
}

interface DeltaTableProps {
  comparison: Compared;
  /** Tells a change in turns, cost or duration from noise. Without them, those stay gray. */
  trials?: Record<"before" | "after", readonly Pick<TrialView, TrialFigure>[]>;
}

/** A change gets a color only when chance does not explain it. */
export function DeltaTable({ comparison, trials }: DeltaTableProps): ReactNode {
  const { successRate, before, after } = comparison;
  const shift = (figure: TrialFigure): number =>
    trials
      ? shiftOf(
          trials.before.map((trial) => trial[figure]),
          trials.after.map((trial) => trial[figure]),
        )
      : 0;
  const head = (
    <>
      <Th>Figure</Th>
      <Th numeric>Before</Th>
      <Th numeric>After</Th>
      <Th numeric>Change</Th>
    </>
  );
  const [low, high] = successRate.interval?.map((share) => signed(Math.round(100 * share), String)) ?? [];
  return (
    <Card>
      <Table label="Changes" head={head}>
        <DeltaRow
          name="Success rate"
          note={low && `95% interval of the change: ${low} to ${high ?? ""}`}
          change={successRate}
          format={formatRate}
          unit={points}
          shift={DIRECTIONS[comparison.verdict]}
          isMoreBetter
        />
        {[before, after].some(hasOwnScore) && (
          <DeltaRow
            name="Score"
            change={changeOf(before.avgScore, after.avgScore)}
            format={formatRate}
            unit={points}
            shift={shift("score")}
            isMoreBetter
          />
        )}
        <DeltaRow
          name="Duration"
          change={comparison.avgDurationMs}
          format={formatDuration}
          shift={shift("durationMs")}
        />
        <DeltaRow
          name="Cost per trial"
          change={comparison.avgCostUsd}
          format={formatUsd}
          shift={shift("costUsd")}
        />
        <DeltaRow
          name="Cost per success"
          change={comparison.costPerSuccessUsd}
          format={formatUsd}
          shift={Math.sign(shift("costUsd") - DIRECTIONS[comparison.verdict])}
        />
        <DeltaRow name="Turns" change={comparison.avgTurns} format={formatTurns} shift={shift("turns")} />
        <DeltaRow
          name="Efficiency"
          change={comparison.efficiency}
          format={formatRate}
          unit={points}
          shift={shift("efficiency")}
          isMoreBetter
        />
        {comparison.categories.map((change) => {
          const [old, fresh] = [verifiedTally(before).runs, verifiedTally(after).runs];
          const { verdict } = fixedVerdict(
            { passes: change.before, runs: old },
            { passes: change.after, runs: fresh },
          );
          // The sides may differ in size, so it is the share of trials that is compared.
          const delta = old * fresh === 0 ? null : change.after / fresh - change.before / old;
          return (
            <Tr key={change.category}>
              <Td>
                <span className="font-mono text-xs font-medium">{change.category}</span> failures
              </Td>
              <Td numeric className="text-fg-muted">
                {change.before} of {old}
              </Td>
              <Td numeric>
                {change.after} of {fresh}
              </Td>
              <Td numeric>
                <Delta delta={delta} unit={points} shift={DIRECTIONS[verdict]} />
              </Td>
            </Tr>
          );
        })}
      </Table>
    </Card>
  );
}

interface DeltaProps {
  delta: number | null;
  unit: Format;
  /** The direction that a test has shown, or 0. */
  shift: number;
  isMoreBetter?: boolean;
}

interface DeltaRowProps extends Omit<DeltaProps, "delta" | "unit"> {
  name: string;
  note?: string;
  change: Change;
  format: Format;
  unit?: Format;
}

function DeltaRow({ name, note, change, format, unit = format, ...delta }: DeltaRowProps): ReactNode {
  return (
    <Tr>
      <Td>
        {name}
        {note && <p className="text-xs text-fg-subtle max-sm:hidden">{note}</p>}
      </Td>
      <Td numeric className={change.before === null ? "text-fg-subtle" : "text-fg-muted"}>
        {format(change.before)}
      </Td>
      <Td numeric className={change.after === null ? "text-fg-subtle" : undefined}>
        {format(change.after)}
      </Td>
      <Td numeric>
        <Delta {...delta} delta={change.delta} unit={unit} />
      </Td>
    </Tr>
  );
}

function Delta({ delta, unit, shift, isMoreBetter = false }: DeltaProps): ReactNode {
  if (delta === null || delta === 0)
    return <span className="text-fg-subtle">{delta === 0 ? "none" : "–"}</span>;
  if (shift !== Math.sign(delta)) {
    return (
      <span className="text-fg-subtle">
        {signed(delta, unit)} <span className="block text-xs">within noise</span>
      </span>
    );
  }
  const isBetter = delta > 0 === isMoreBetter;
  return (
    <Badge tone={isBetter ? "success" : "danger"} icon={delta > 0 ? ArrowUp : ArrowDown}>
      {signed(delta, unit)} <span className="max-sm:sr-only">{isBetter ? "better" : "worse"}</span>
    </Badge>
  );
}
