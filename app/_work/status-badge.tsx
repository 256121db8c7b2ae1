import {
  Ban,
  CircleCheck,
  CirclePause,
  CircleStop,
  CircleX,
  FlaskConical,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import type { Tone } from "@/app/_ui/tone";
import { isLive, type RunStatus } from "@/server/core/runs/run-status";

export const STATUS_LOOKS: Record<RunStatus, { label: string; tone: Tone; icon: LucideIcon }> = {
  "awaiting-approval": { label: "Awaiting approval", tone: "accent", icon: Hourglass },
  declined: { label: "Declined", tone: "neutral", icon: Ban },
  running: { label: "Running", tone: "info", icon: LoaderCircle },
  paused: { label: "Paused", tone: "warning", icon: CirclePause },
  stopping: { label: "Stopping", tone: "neutral", icon: LoaderCircle },
  stopped: { label: "Stopped", tone: "neutral", icon: CircleStop },
  failed: { label: "Failed", tone: "danger", icon: CircleX },
  partial: { label: "Partial", tone: "warning", icon: TriangleAlert },
  completed: { label: "Completed", tone: "success", icon: CircleCheck },
};

export function StatusBadge({ status, dryRun }: { status: RunStatus; dryRun?: boolean }): ReactNode {
  const { label, tone, icon } = STATUS_LOOKS[status];
  return (
    <span className="inline-flex flex-wrap items-center gap-1.5">
      <Badge tone={tone} icon={icon} spin={isLive(status)}>
        {label}
      </Badge>
      {dryRun && <DryRunBadge />}
    </span>
  );
}

export function DryRunBadge(): ReactNode {
  return <Badge icon={FlaskConical}>Dry run</Badge>;
}
