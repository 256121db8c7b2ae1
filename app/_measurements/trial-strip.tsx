import { Check, LoaderCircle, type LucideIcon, ShieldQuestion, X } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { cn } from "@/app/_ui/cn";
import { type Tone, TONE_TEXT, TONE_TINT } from "@/app/_ui/tone";
import type { TrialOutcome, TrialView } from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";

type TrialState = TrialOutcome | "running";

export const TRIAL_LOOKS: Record<TrialState, { label: string; tone: Tone; icon: LucideIcon }> = {
  passed: { label: "Passed", tone: "success", icon: Check },
  failed: { label: "Failed", tone: "danger", icon: X },
  unverified: { label: "Unverified", tone: "warning", icon: ShieldQuestion },
  running: { label: "Running", tone: "info", icon: LoaderCircle },
};

const MAX_SQUARES = 400;
const LARGE_UP_TO = 100;

/** A trial with a `runId` opens that run. */
export type StripTrial = Pick<TrialView, "index" | "outcome"> &
  Partial<Pick<TrialView, "runId" | "category">>;

interface TrialStripProps {
  trials: readonly StripTrial[];
  /** Those that have not started are drawn hollow. */
  planned?: number;
  label?: string;
}

export function TrialStrip({ trials, planned = 0, label = "Trials" }: TrialStripProps): ReactNode {
  const total = Math.max(planned, trials.length);
  const shown = trials.slice(-MAX_SQUARES);
  const hollow = Math.min(total - trials.length, MAX_SQUARES - shown.length);
  const square = cn("grid place-items-center rounded-md border", total > LARGE_UP_TO ? "size-5" : "size-7");
  return (
    <div className="space-y-2">
      <ol aria-label={label} className="flex flex-wrap gap-1">
        {shown.map((trial) => (
          <li key={trial.index}>
            <TrialSquare trial={trial} className={square} />
          </li>
        ))}
        {Array.from({ length: hollow }, (_, offset) => (
          <li key={offset - total} aria-hidden className={cn(square, "border-dashed border-line-strong")} />
        ))}
      </ol>
      {trials.length > shown.length && (
        <p className="text-xs text-fg-subtle">
          These are the latest {MAX_SQUARES} of {count(trials.length, "trial")}.
        </p>
      )}
    </div>
  );
}

function TrialSquare({ trial, className }: { trial: StripTrial; className: string }): ReactNode {
  const { label, tone, icon: Icon } = TRIAL_LOOKS[trial.outcome ?? "running"];
  const title = `Trial ${trial.index}: ${label.toLowerCase()}${trial.category ? `, ${trial.category}` : ""}`;
  const look = cn(className, TONE_TINT[tone], TONE_TEXT[tone]);
  const icon = (
    <Icon className={cn("size-3.5", trial.outcome === null && "animate-spin")} strokeWidth={2.5} />
  );
  if (!trial.runId) {
    return (
      <span role="img" aria-label={title} title={title} className={look}>
        {icon}
      </span>
    );
  }
  return (
    <Link
      href={`/runs/${trial.runId}`}
      prefetch={false}
      aria-label={title}
      title={title}
      data-failure={trial.outcome === "failed" || undefined}
      className={cn(look, "hover:border-current")}
    >
      {icon}
    </Link>
  );
}
