import { useRouter } from "next/navigation";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { CategoryChart } from "@/app/_measurements/category-chart";
import { measurementHref } from "@/app/_measurements/links";
import { MeasurementStats, Streaks } from "@/app/_measurements/measurement-stats";
import { SideBySide } from "@/app/_measurements/side-by-side";
import { ChartCard } from "@/app/_ui/chart-parts";
import { RateChart, type RatePoint } from "@/app/_ui/rate-chart";
import { Select } from "@/app/_ui/select";
import { addCategories } from "@/server/core/categories/category";
import { formatInterval, formatRate } from "@/server/core/measurements/measurement-text";
import type {
  LeaderboardEntry,
  MeasurementSummary,
  TrendPoint,
} from "@/server/core/measurements/measurement-view";
import { count } from "@/server/core/text/text";
import { DAY_MS } from "@/server/core/time";

interface StandingProps {
  /** The workflow's rows of the leaderboard, one for each model and runtime. */
  entries: LeaderboardEntry[];
  measurements: MeasurementSummary[];
  baselineId: string | undefined;
}

/** How the workflow does now, and how it got there. */
export function Standing({ entries, measurements, baselineId }: StandingProps): ReactNode {
  const router = useRouter();
  const [variant, setVariant] = useQueryState("variant");
  const entry = entries.find((one) => one.variant === variant) ?? entries[0];
  if (!entry) return null;
  const { trend } = entry;
  const counted = measurements.filter(({ id }) => trend.some((point) => point.id === id));
  const picker = entries.length > 1 && (
    <Select
      aria-label="Model"
      className="w-56"
      value={entry.variant ?? ""}
      options={entries.map((one) => ({ value: one.variant ?? "", label: one.variant ?? "No model" }))}
      onValueChange={(value) => void setVariant(value || null)}
    />
  );
  return (
    <>
      <MeasurementStats figures={entry} />
      <Streaks passK={entry.passK} />
      <div className="grid gap-5 xl:grid-cols-[2fr_1fr]">
        <ChartCard
          title="Success rate"
          description="The band is the 95% interval. A dashed line marks a new version."
          actions={picker}
        >
          <RateChart
            label="Success rate by measurement"
            points={pointsOf(trend, baselineId)}
            onSelect={(position) => router.push(measurementHref(trend[position]?.id ?? entry.id))}
          />
        </ChartCard>
        <ChartCard title="Failures" description={`In the last ${count(counted.length || 1, "measurement")}.`}>
          <CategoryChart categories={addCategories(counted.length > 0 ? counted : [entry])} />
        </ChartCard>
      </div>
      <SideBySide measurements={entries} currentId={entry.id} />
    </>
  );
}

function pointsOf(trend: TrendPoint[], baselineId: string | undefined): RatePoint[] {
  const times = trend.map(({ at }) => Date.parse(at));
  const isOneDay = Math.max(...times) - Math.min(...times) < DAY_MS;
  const tick = new Intl.DateTimeFormat(
    "en-US",
    isOneDay ? { timeStyle: "short" } : { month: "short", day: "numeric" },
  );
  const isCrowded = trend.filter(({ isNewVersion }) => isNewVersion).length > 3;
  return trend.map(({ id, at, successRate, interval, passed, failed, unverified, isNewVersion }) => ({
    label: tick.format(new Date(at)),
    rate: successRate,
    interval,
    marker: isNewVersion ? (isCrowded ? "◆" : "new version") : undefined,
    note: (
      <>
        <p>
          <span className="font-semibold">{formatRate(successRate)}</span>: {passed} of{" "}
          {count(passed + failed, "trial")} passed{unverified > 0 && `, and ${unverified} more unverified`}
        </p>
        <p className="text-fg-muted">95% interval {formatInterval(interval)}</p>
        <p className="text-xs text-fg-subtle">
          {new Date(at).toLocaleString("en-US", { dateStyle: "medium", timeStyle: "short" })}
          {isNewVersion && " · new version"}
          {id === baselineId && " · baseline"}
        </p>
      </>
    ),
  }));
}
