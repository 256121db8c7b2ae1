import { useMutation } from "@tanstack/react-query";
import { MessageCircleQuestion, Pencil, UserRound, Wrench } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useTRPC, useTRPCClient } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { CategoryBar } from "@/app/_measurements/category-bars";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { DropdownMenu, MenuItem, MenuLabel } from "@/app/_ui/dropdown-menu";
import { LongText } from "@/app/_ui/long-text";
import { Section } from "@/app/_ui/page-frame";
import { CATEGORIES, type Category, CATEGORY_GUIDES } from "@/server/core/categories/category";
import type {
  CategorySource,
  FailureExample,
  MeasurementDetail,
  Roadmap,
} from "@/server/core/measurements/measurement-view";
import { roleOf } from "@/server/core/measurements/measurement-role";
import { hasEnded } from "@/server/core/runs/run-status";
import { count } from "@/server/core/text/text";
import { LastArtifacts } from "./trial-artifacts";

const GROUPS_AT_FIRST = 3;
const LINKED_TRIALS = 12;
const CORRECTED_AT_ONCE = 500;

const SOURCES: Record<Exclude<CategorySource, "person">, string> = {
  event: "reported by the workflow",
  cause: "by Muster's own record of the cause",
  "custom-rule": "by a rule of the project",
  "built-in-rule": "by a built-in rule",
  tool: "from what a tool reported",
  model: "a model's opinion",
  import: "as imported",
};

export function RepairRoadmap({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  if (measurement.roadmap.length === 0) return null;
  return (
    <Section
      title="Repair roadmap"
      description="Why trials failed, with what to repair first at the top."
      actions={<AskModel measurement={measurement} />}
    >
      <Card>
        <ol className="divide-y">
          {measurement.roadmap.map((entry) => (
            <RoadmapStep key={entry.category} entry={entry} measurement={measurement} />
          ))}
        </ol>
      </Card>
    </Section>
  );
}

function AskModel({ measurement }: { measurement: MeasurementDetail }): ReactNode {
  const { id, status, trials } = measurement;
  const ask = useMutation(useTRPC().measurements.askModel.mutationOptions());
  const unsure = trials.filter(({ isUnsure }) => isUnsure).length;
  const canAsk = useHasRole("member") && hasEnded(status) && roleOf(measurement).name !== "optimization-side";
  if (!canAsk || unsure === 0) return null;
  return (
    <Button icon={MessageCircleQuestion} pending={ask.isPending} onClick={() => ask.mutate({ id })}>
      Ask a model about {count(unsure, "unsure failure")}
    </Button>
  );
}

function RoadmapStep({
  entry,
  measurement,
}: {
  entry: Roadmap[number];
  measurement: MeasurementDetail;
}): ReactNode {
  const { category, groups } = entry;
  const [isWhole, setIsWhole] = useState(false);
  const shown = isWhole ? groups : groups.slice(0, GROUPS_AT_FIRST);
  return (
    <li className="grid gap-x-8 gap-y-3 p-4 lg:grid-cols-[2fr_3fr]">
      <div className="min-w-0 space-y-2">
        <CategoryBar category={category} amount={entry.count} total={Math.round(entry.count / entry.share)} />
        <p className="text-fg-muted">{CATEGORY_GUIDES[category].meaning}.</p>
        <p className="flex gap-2">
          <Wrench aria-label="Repair" className="mt-0.5 size-4 shrink-0 text-fg-subtle" />
          {entry.strategy}
        </p>
        {!entry.fixable && (
          <Badge tone="warning" icon={UserRound}>
            Needs a person
          </Badge>
        )}
      </div>
      <div className="min-w-0 space-y-3">
        {shown.map(({ signature, failures }) => (
          <SimilarFailures key={signature} failures={failures} measurement={measurement} />
        ))}
        {groups.length > shown.length && (
          <Button size="sm" onClick={() => setIsWhole(true)}>
            Show {count(groups.length - shown.length, "more kind")}
          </Button>
        )}
      </div>
    </li>
  );
}

function SimilarFailures(props: { failures: FailureExample[]; measurement: MeasurementDetail }): ReactNode {
  const { failures, measurement } = props;
  const first = measurement.trials.find(({ index }) => index === failures[0]?.index);
  if (!first) return null;
  const { evidence, reason, detail, decidedBy, correctedBy } = first;
  const source =
    decidedBy === "person" ? `corrected by ${correctedBy ?? "a person"}` : decidedBy && SOURCES[decidedBy];
  return (
    <div className="space-y-1">
      <LongText text={evidence || reason || "It left no message."} format="code" foldAt={400} />
      <LastArtifacts id={measurement.id} trial={first} />
      <div className="flex items-center gap-2 text-xs text-fg-subtle">
        <p className="min-w-0 flex-1 wrap-anywhere">
          {failures.length === 1 ? "Trial" : "Trials"}{" "}
          {failures.slice(0, LINKED_TRIALS).map(({ index, runId }, position) => (
            <span key={index}>
              {position > 0 && ", "}
              {runId ? (
                <Link href={`/runs/${runId}`} prefetch={false} className="link">
                  {index}
                </Link>
              ) : (
                index
              )}
            </span>
          ))}
          {failures.length > LINKED_TRIALS && ` and ${failures.length - LINKED_TRIALS} more`}
          {detail && ` · ${detail}`}
          {source && ` · ${source}`}
          {first.isUnsure && " · unsure"}
        </p>
        <Correction id={measurement.id} indexes={failures.map(({ index }) => index)} current={first.category}>
          Correct
        </Correction>
      </div>
    </div>
  );
}

interface CorrectionProps {
  id: string;
  indexes: number[];
  current: Category | null;
  children: ReactNode;
}

/** Moves failed trials to another category. */
export function Correction({ id, indexes, current, children }: CorrectionProps): ReactNode {
  const api = useTRPCClient();
  const correct = useMutation({
    async mutationFn(category: Category) {
      for (let start = 0; start < indexes.length; start += CORRECTED_AT_ONCE) {
        const batch = indexes.slice(start, start + CORRECTED_AT_ONCE);
        await api.measurements.correctCategory.mutate({ id, indexes: batch, category });
      }
    },
  });
  if (!useHasRole("member")) return null;
  const trigger = (
    <Button size="sm" variant="ghost" icon={Pencil} pending={correct.isPending} className="relative">
      {children}
    </Button>
  );
  return (
    <DropdownMenu trigger={trigger}>
      <MenuLabel>Move {count(indexes.length, "trial")} to</MenuLabel>
      {CATEGORIES.filter((category) => category !== current).map((category) => (
        <MenuItem key={category} onSelect={() => correct.mutate(category)}>
          <span className="py-1">
            <span className="font-mono text-xs font-medium">{category}</span>
            <span className="block text-xs text-fg-muted">{CATEGORY_GUIDES[category].meaning}</span>
          </span>
        </MenuItem>
      ))}
    </DropdownMenu>
  );
}
