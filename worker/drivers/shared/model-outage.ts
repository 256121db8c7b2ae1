import type { PauseCause } from "@/server/core/agents/agent-outcome";
import { MusterError } from "@/server/core/errors";
import type { RunRow } from "@/server/runs/find-run";

const IS_OUTAGE: Record<PauseCause, boolean> = {
  auth: true,
  quota: true,
  "unknown-model": true,
  outage: true,
  "agent-cap": false,
  "cost-cap": false,
  "daily-cap": false,
  "monthly-cap": false,
};

/** A model that Muster cannot use says nothing about the workflow, so the measurement ends instead of counting it. */
export function throwIfModelIsOut({ status, pausedFor, reason }: RunRow): void {
  if (status !== "paused" || !IS_OUTAGE[pausedFor as PauseCause]) return;
  throw new MusterError(
    "unavailable",
    `Muster could not use the model, which does not count against the workflow. ${reason ?? ""}`,
  );
}
