import { CircleHelp, type LucideIcon, TrendingDown, TrendingUp } from "lucide-react";
import type { ReactNode } from "react";
import { cn } from "@/app/_ui/cn";
import { type Tone, TONE_TEXT, TONE_TINT } from "@/app/_ui/tone";
import type { Verdict } from "@/server/core/statistics/verdicts";

const LOOKS: Record<Verdict, { label: string; tone: Tone; icon: LucideIcon }> = {
  improved: { label: "Improved", tone: "success", icon: TrendingUp },
  regressed: { label: "Regressed", tone: "danger", icon: TrendingDown },
  inconclusive: { label: "Inconclusive", tone: "neutral", icon: CircleHelp },
};

interface VerdictBannerProps {
  verdict: Verdict;
  /** A comparison's `summary`. */
  summary: string;
  action?: ReactNode;
}

export function VerdictBanner({ verdict, summary, action }: VerdictBannerProps): ReactNode {
  const { label, tone, icon: Icon } = LOOKS[verdict];
  return (
    <section
      aria-label="Verdict"
      className={cn("flex flex-wrap items-center gap-x-4 gap-y-3 rounded-lg border p-4", TONE_TINT[tone])}
    >
      <span className={cn("grid size-10 place-items-center rounded-lg border bg-surface", TONE_TEXT[tone])}>
        <Icon className="size-5" />
      </span>
      <div className="min-w-0 flex-1 basis-48">
        <h2 className={cn("text-lg font-semibold tracking-tight", tone !== "neutral" && TONE_TEXT[tone])}>
          {label}
        </h2>
        <p>{summary.replace(`${label}: `, "")}</p>
      </div>
      {action}
    </section>
  );
}
