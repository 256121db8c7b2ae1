import { ArrowDown, ArrowUp } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { TRIAL_LOOKS } from "@/app/_measurements/trial-strip";
import { Badge } from "@/app/_ui/badge";
import { Card } from "@/app/_ui/card";
import { Disclosure } from "@/app/_ui/disclosure";
import { LongText } from "@/app/_ui/long-text";
import { Section } from "@/app/_ui/page-frame";
import { describeCase } from "@/server/core/measurements/measurement-text";
import type { CaseChange, CaseExample } from "@/server/core/measurements/measurement-view";

const OPEN_AT_FIRST = 3;

export function CaseChanges({ cases }: { cases: CaseChange[] }): ReactNode {
  if (cases.length === 0) return null;
  const changed = cases.filter(({ change }) => change !== "same");
  const worse = changed.filter(({ change }) => change === "worse").length;
  const tally = `${worse} worse, ${changed.length - worse} better, ${cases.length - changed.length} the same.`;
  return (
    <Section
      title="Cases"
      description={
        changed.length === 0
          ? tally
          : `${tally} A case has few trials, so this shows where to look and proves nothing.`
      }
    >
      {changed.length > 0 && (
        <Card>
          <ul className="divide-y">
            {changed.map((change, at) => (
              <li key={change.id} className="px-4 py-1.5">
                <ChangedCase change={change} isOpen={at < OPEN_AT_FIRST} />
              </li>
            ))}
          </ul>
        </Card>
      )}
    </Section>
  );
}

function ChangedCase({ change, isOpen }: { change: CaseChange; isOpen: boolean }): ReactNode {
  const { id, before, after, examples } = change;
  const isWorse = change.change === "worse";
  const summary = (
    <span className="flex min-h-7 flex-wrap items-center gap-x-3 gap-y-1 py-1">
      <Badge tone={isWorse ? "danger" : "success"} icon={isWorse ? ArrowDown : ArrowUp}>
        {isWorse ? "Worse" : "Better"}
      </Badge>
      <span className="font-medium text-fg wrap-anywhere">{id}</span>
      <span className="tabular-nums">
        {describeCase(before)} → {describeCase(after)}
      </span>
    </span>
  );
  if (!examples) return summary;
  return (
    <Disclosure summary={summary} defaultOpen={isOpen}>
      <div className="grid gap-4 md:grid-cols-2">
        <Example side="Before" trial={examples.before} />
        <Example side="After" trial={examples.after} />
      </div>
    </Disclosure>
  );
}

function Example({ side, trial }: { side: string; trial: CaseExample }): ReactNode {
  const { index, runId, outcome, reason, output } = trial;
  const { label, tone, icon } = TRIAL_LOOKS[outcome ?? "running"];
  return (
    <div role="group" aria-label={side} className="min-w-0 space-y-1.5">
      <p className="flex items-center gap-2">
        <span className="font-medium">{side}</span>
        <Badge tone={tone} icon={icon}>
          {label}
        </Badge>
        {runId && (
          <Link href={`/runs/${runId}`} prefetch={false} className="link text-xs">
            Trial {index}
          </Link>
        )}
      </p>
      <LongText text={output || "It has no output on record."} format="code" />
      {reason && <p className="text-fg-muted wrap-anywhere">{reason}</p>}
    </div>
  );
}
