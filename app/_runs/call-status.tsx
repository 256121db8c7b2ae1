import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleX,
  History,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import { cn } from "@/app/_ui/cn";
import { type Tone, TONE_TEXT } from "@/app/_ui/tone";
import type { CallSummary } from "@/server/core/runs/run-view";
import type { TreeCall } from "./step-rows";

/** A call's status as a reader tells them apart. */
export type CallState =
  "queued" | "waiting" | "working" | "answered" | "done" | "reused" | "failed" | "unfinished";

type StatusOfCall = Pick<TreeCall, "status" | "isReused" | "waitingFor" | "step">;

const LOOKS: Record<CallState, { label: string; tone: Tone; icon: LucideIcon }> = {
  queued: { label: "Queued", tone: "neutral", icon: CircleDashed },
  waiting: { label: "Waiting", tone: "warning", icon: Hourglass },
  working: { label: "Working", tone: "info", icon: LoaderCircle },
  answered: { label: "Answered", tone: "success", icon: CircleCheck },
  done: { label: "Done", tone: "success", icon: CircleCheck },
  reused: { label: "Reused", tone: "success", icon: History },
  failed: { label: "Failed", tone: "danger", icon: CircleX },
  unfinished: { label: "Unfinished", tone: "neutral", icon: Ban },
};

export function stateOf({ status, isReused, waitingFor, step }: StatusOfCall): CallState {
  if (status === "running") return waitingFor === null ? "working" : "waiting";
  if (status === "cancelled") return "unfinished";
  if (status !== "answered") return status;
  return isReused ? "reused" : step ? "done" : status;
}

export function CallStateIcon({ state }: { state: CallState }): ReactNode {
  const { label, tone, icon: Icon } = LOOKS[state];
  const look = cn("size-3.5 shrink-0", TONE_TEXT[tone], state === "working" && "animate-spin");
  return <Icon role="img" aria-label={label} className={look} />;
}

export function CallStatusBadge({ call }: { call: StatusOfCall }): ReactNode {
  const state = stateOf(call);
  const { label, ...look } = LOOKS[state];
  return (
    <Badge {...look} spin={state === "working"}>
      {label}
    </Badge>
  );
}

/** "repaired, try 3", for an answer that fitted its schema only after being sent back. */
export function describeRepair({ status, tries }: Pick<CallSummary, "status" | "tries">): string | null {
  return status === "answered" && tries > 1 ? `repaired, try ${tries}` : null;
}
