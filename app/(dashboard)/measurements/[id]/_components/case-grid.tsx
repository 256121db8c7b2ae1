import { Check, Minus, ShieldQuestion, X } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Card } from "@/app/_ui/card";
import { cn } from "@/app/_ui/cn";
import { Section } from "@/app/_ui/page-frame";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import { TONE_TEXT, TONE_TINT } from "@/app/_ui/tone";
import { type GridCell, gridOf } from "@/server/core/measurements/cases";
import { standingOf } from "@/server/core/measurements/grades";
import { describeAgreement, formatRate } from "@/server/core/measurements/measurement-text";
import type { MeasurementDetail } from "@/server/core/measurements/measurement-view";
import { useOpenTrial } from "./open-trial";

/** How often each criterion held in each case. A cell opens a trial that missed it, or else the first. */
export function CaseGrid({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  const { trials, judgeModel, agreement } = measurement;
  const { criteria, rows } = useMemo(() => gridOf(trials), [trials]);
  const [, openTrial] = useOpenTrial();
  if (criteria.length === 0 || (criteria.length * rows.length === 1 && agreement === null)) return null;

  function open(fixture: string | null, criterion: string): void {
    const checked = trials.flatMap(({ index, grades, ...trial }) => {
      const grade = trial.fixture === fixture && grades.find((it) => it.criterion === criterion);
      return grade ? [{ index, holds: standingOf(grade) }] : [];
    });
    void openTrial((checked.find(({ holds }) => holds !== true) ?? checked[0])?.index ?? null);
  }
  const head = (
    <>
      <Th>Case</Th>
      <Th numeric>Passed</Th>
      <Th numeric>Score</Th>
      {criteria.map((criterion) => (
        <Th key={criterion} title={criterion} className="max-w-56 min-w-28 py-1.5 whitespace-normal">
          <span className="line-clamp-3 wrap-anywhere">{criterion}</span>
        </Th>
      ))}
    </>
  );
  const judged = [judgeModel && `Judged by ${judgeModel}.`, describeAgreement(agreement)]
    .filter(Boolean)
    .join(" ");
  return (
    <Section title="Cases by criteria" description={judged || "How often each criterion held."}>
      <Card>
        <Table label="Cases by criteria" head={head}>
          {rows.map(({ id, runs, passed, avgScore, cells }) => (
            <Tr key={id}>
              <Td className="max-w-48 truncate font-medium">{id ?? "All trials"}</Td>
              <Td numeric>
                {passed} of {runs}
              </Td>
              <Td numeric>{formatRate(avgScore)}</Td>
              {criteria.map((criterion, at) => (
                <Td key={criterion}>
                  <Cell
                    cell={cells[at] ?? null}
                    name={`${id ?? "All trials"}, ${criterion}`}
                    onOpen={() => open(id, criterion)}
                  />
                </Td>
              ))}
            </Tr>
          ))}
        </Table>
      </Card>
    </Section>
  );
}

function Cell({
  cell,
  name,
  onOpen,
}: {
  cell: GridCell | null;
  name: string;
  onOpen: () => void;
}): ReactNode {
  if (!cell) return <Minus role="img" aria-label="Not checked" className="size-3.5 text-fg-subtle" />;
  const { held, missed, undecided } = cell;
  const [tone, Icon] =
    missed > 0
      ? (["danger", X] as const)
      : undecided > 0
        ? (["warning", ShieldQuestion] as const)
        : (["success", Check] as const);
  const tally = [
    held + missed > 0 && `${held} of ${held + missed}`,
    undecided > 0 && `${undecided} undecided`,
  ]
    .filter(Boolean)
    .join(", ");
  return (
    <button
      type="button"
      aria-label={`${name}: ${tally}`}
      onClick={onOpen}
      className={cn(
        "inline-flex h-7 items-center gap-1.5 rounded-md border px-2 text-xs font-medium whitespace-nowrap tabular-nums hover:border-current",
        TONE_TINT[tone],
        TONE_TEXT[tone],
      )}
    >
      <Icon className="size-3.5" strokeWidth={2.5} />
      {tally}
    </button>
  );
}
