import type { ReactNode } from "react";
import { cn } from "@/app/_ui/cn";
import {
  formatInterval,
  formatRate,
  SHOWN_STREAK,
  streakOf,
} from "@/server/core/measurements/measurement-text";
import type { Figures } from "@/server/core/measurements/measurement-view";

export type RateFigures = Pick<Figures, "passed" | "failed" | "unverified" | "successRate" | "interval"> &
  Partial<Pick<Figures, "passK">>;

/** A success rate, which never goes without its count, its interval and its unverified trials. */
export function Rate({ figures, className }: { figures: RateFigures; className?: string }): ReactNode {
  const { passed, failed, unverified, successRate, interval } = figures;
  const streak = streakOf(figures);
  return (
    <div className={cn("tabular-nums", className)}>
      {successRate === null ? (
        <p className="text-fg-muted">No verified trials</p>
      ) : (
        <p className="whitespace-nowrap text-fg-muted">
          <span className="font-semibold text-fg">{formatRate(successRate)}</span> {passed} of{" "}
          {passed + failed}
        </p>
      )}
      <p className="text-xs text-fg-subtle">
        {successRate !== null && (
          <span title="95% interval" className="whitespace-nowrap">
            {formatInterval(interval)}
          </span>
        )}
        {streak !== null && (
          <span
            title={`The chance that ${SHOWN_STREAK} runs in a row all pass`}
            className="whitespace-nowrap max-sm:block"
          >
            <span className="max-sm:hidden"> · </span>pass^{SHOWN_STREAK} {formatRate(streak)}
          </span>
        )}
        {unverified > 0 && <span className="block text-warning">{unverified} unverified</span>}
      </p>
    </div>
  );
}

interface IntervalBarProps {
  figures: Pick<Figures, "successRate" | "interval">;
  /** Gray, for what another rate is held against. */
  isMuted?: boolean;
  className?: string;
}

/** A rate as a dot in its interval, on an axis from 0 to 100%. */
export function IntervalBar({ figures, isMuted, className }: IntervalBarProps): ReactNode {
  const { successRate, interval } = figures;
  const [low, high] = interval;
  return (
    <div
      role="img"
      aria-label={`${formatRate(successRate)}, 95% interval ${formatInterval(interval)}`}
      className={cn(
        "pointer-events-none relative h-3",
        isMuted ? "text-fg-subtle" : "text-accent",
        className,
      )}
    >
      <span className="absolute inset-x-0 top-1/2 h-px bg-line-strong" />
      {successRate !== null && (
        <>
          <span
            className="absolute inset-y-0.5 rounded-full bg-current/30 transition-all"
            style={{ left: `${100 * low}%`, width: `${100 * (high - low)}%` }}
          />
          <span
            className="absolute aspect-square h-full -translate-x-1/2 rounded-full border-2 border-surface bg-current transition-all"
            style={{ left: `${100 * successRate}%` }}
          />
        </>
      )}
    </div>
  );
}
