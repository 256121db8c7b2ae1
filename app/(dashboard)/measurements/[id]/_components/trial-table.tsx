import { useMutation } from "@tanstack/react-query";
import { Download, SearchX } from "lucide-react";
import Link from "next/link";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { saveFile } from "@/app/_client/save-file";
import { useTRPCClient } from "@/app/_client/trpc";
import { CategoryBadge } from "@/app/_measurements/category-bars";
import { TRIAL_LOOKS } from "@/app/_measurements/trial-strip";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { Select } from "@/app/_ui/select";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatDuration, formatTokens, formatUsd } from "@/server/core/text/format";
import { formatRate, formatTurns } from "@/server/core/measurements/measurement-text";
import type { MeasurementDetail, TrialView } from "@/server/core/measurements/measurement-view";
import { Correction } from "./repair-roadmap";
import { useOpenTrial } from "./open-trial";
import { count } from "@/server/core/text/text";

const ROWS_AT_ONCE = 100;

const OUTCOMES = [
  { value: "all", label: "All outcomes" },
  { value: "passed", label: "Passed" },
  { value: "failed", label: "Failed" },
  { value: "unverified", label: "Unverified" },
] as const;

const outcomeParser = parseAsStringLiteral(OUTCOMES.map(({ value }) => value)).withDefault("all");

const FIGURES: {
  title: string;
  read: (trial: TrialView) => number | null;
  format: (figure: number) => string;
}[] = [
  { title: "Duration", read: (trial) => trial.durationMs, format: formatDuration },
  { title: "Turns", read: (trial) => trial.turns, format: formatTurns },
  {
    title: "Tokens",
    read: ({ inputTokens, outputTokens }) =>
      inputTokens === null ? outputTokens : inputTokens + (outputTokens ?? 0),
    format: formatTokens,
  },
  { title: "Cost", read: (trial) => trial.costUsd, format: formatUsd },
];

export function TrialTable({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  const { id, workflow } = measurement;
  const api = useTRPCClient();
  const [outcome, setOutcome] = useQueryState("outcome", outcomeParser);
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const download = useMutation({
    mutationFn: async () => saveFile(`${workflow}-trials.csv`, await api.measurements.csv.query({ id })),
    meta: { changesNothing: true },
  });
  const trials = measurement.trials.filter((trial) => outcome === "all" || trial.outcome === outcome);
  const figures = FIGURES.filter(({ read }) => measurement.trials.some((trial) => read(trial) !== null));
  const actions = (
    <>
      <Select
        aria-label="Outcome"
        className="w-36"
        value={outcome}
        options={OUTCOMES}
        onValueChange={(value) => void setOutcome(value)}
      />
      <Button icon={Download} pending={download.isPending} onClick={() => download.mutate()}>
        CSV
      </Button>
    </>
  );
  const head = (
    <>
      <Th className="w-px">Trial</Th>
      <Th className="w-px">Outcome</Th>
      <Th>Why</Th>
      {figures.map(({ title }) => (
        <Th key={title} numeric className="w-24 max-md:hidden">
          {title}
        </Th>
      ))}
    </>
  );
  return (
    <Section title="Trials" actions={actions}>
      <Card>
        {trials.length === 0 ? (
          <EmptyState
            icon={SearchX}
            title="No trial matches"
            action={<Button onClick={() => void setOutcome(null)}>Clear the filter</Button>}
          />
        ) : (
          <Table label="Trials" head={head}>
            {trials.slice(0, limit).map((trial) => (
              <TrialRow key={trial.index} id={id} trial={trial} figures={figures} />
            ))}
          </Table>
        )}
        {trials.length > limit && (
          <CardFooter className="justify-center">
            <Button onClick={() => setLimit(limit + ROWS_AT_ONCE)}>Show more trials</Button>
          </CardFooter>
        )}
      </Card>
    </Section>
  );
}

function TrialRow({
  id,
  trial,
  figures,
}: {
  id: string;
  trial: TrialView;
  figures: typeof FIGURES;
}): ReactNode {
  const { index, runId, outcome, category, verifyRunId } = trial;
  const [, openTrial] = useOpenTrial();
  const { label, tone, icon } = TRIAL_LOOKS[outcome ?? "running"];
  return (
    <Tr>
      <Td className="whitespace-nowrap tabular-nums">
        {runId ? <RowLink href={`/runs/${runId}`}>{index}</RowLink> : index}
        <span className="ml-2 inline-block max-w-40 truncate align-bottom text-fg-subtle max-sm:hidden">
          {trial.fixture}
        </span>
      </Td>
      <Td>
        <div className="flex items-center gap-x-2 max-sm:flex-wrap">
          <Badge tone={tone} icon={icon} spin={outcome === null}>
            {outcome === null && trial.task !== null ? "Verifying" : label}
          </Badge>
          {trial.grades.length > 0 && (
            <button
              type="button"
              title={`The verdicts of trial ${index}`}
              className="link relative min-h-6 text-xs whitespace-nowrap tabular-nums"
              onClick={() => void openTrial(index)}
            >
              {trial.score === null ? "Verdicts" : `Score ${formatRate(trial.score)}`}
            </button>
          )}
        </div>
      </Td>
      <Td>
        <div className="flex items-center gap-x-2 max-sm:flex-wrap">
          {category && <CategoryBadge category={category} />}
          {trial.decidedBy === "model" && <Badge>A model&apos;s opinion</Badge>}
          {outcome === "failed" && (
            <Correction id={id} indexes={[index]} current={category}>
              <span className="sr-only">Correct trial {index}</span>
            </Correction>
          )}
          <span className={`sm:line-clamp-2 text-fg-muted wrap-anywhere ${category ? "max-sm:hidden" : ""}`}>
            {trial.verification === "refuted" && "The task completed, but its check failed: "}
            {trial.reason}
          </span>
          {(trial.artifacts.length > 0 || trial.artifactsNote !== null || trial.cleanupProblem !== null) && (
            <button
              type="button"
              className="link relative min-h-6 text-xs whitespace-nowrap"
              onClick={() => void openTrial(index)}
            >
              {trial.cleanupProblem === null ? count(trial.artifacts.length, "artifact") : "Cleanup failed"}
            </button>
          )}
          {verifyRunId && (
            <Link href={`/runs/${verifyRunId}`} prefetch={false} className="link relative text-xs">
              Verifier
            </Link>
          )}
        </div>
      </Td>
      {figures.map(({ title, read, format }) => {
        const figure = read(trial);
        return (
          <Td key={title} numeric className="text-fg-muted max-md:hidden">
            {figure === null ? outcome && "unknown" : format(figure)}
          </Td>
        );
      })}
    </Tr>
  );
}
