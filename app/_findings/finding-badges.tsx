import { Check, CircleDot, EyeOff, type LucideIcon, Sparkle } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import { cn } from "@/app/_ui/cn";
import { type Tone, TONE_TEXT } from "@/app/_ui/tone";
import { type FindingState, STATE_WORDS } from "@/server/core/findings/finding";
import type { Severity } from "@/server/core/findings/severity";

const SEVERITY_TONES: Record<Severity, Tone> = {
  info: "neutral",
  low: "info",
  medium: "warning",
  high: "danger",
  critical: "danger",
};

const STATE_LOOKS: Record<FindingState, [LucideIcon, Tone]> = {
  new: [Sparkle, "accent"],
  open: [CircleDot, "neutral"],
  dismissed: [EyeOff, "neutral"],
  fixed: [Check, "success"],
};

export function SeverityBadge({ severity }: { severity: Severity | null }): ReactNode {
  return (
    <Badge
      tone={SEVERITY_TONES[severity ?? "info"]}
      className={cn(severity === "critical" && "border-danger! font-semibold")}
    >
      {severity ?? "unrated"}
    </Badge>
  );
}

export function StateLabel({ state }: { state: FindingState }): ReactNode {
  const [Icon, tone] = STATE_LOOKS[state];
  return (
    <span className={cn("flex items-center gap-1 text-xs font-medium whitespace-nowrap", TONE_TEXT[tone])}>
      <Icon className="size-3" strokeWidth={2.5} />
      {STATE_WORDS[state]}
    </span>
  );
}
