"use client";

import type { ReactNode } from "react";
import { Field } from "@/app/_ui/field";
import { Select } from "@/app/_ui/select";
import type { PlanChanges } from "@/app/_work/use-plan";
import { formatDuration } from "@/server/core/text/format";
import { DAY_MS, HOUR_MS } from "@/server/core/time";

const USUAL_WAITS_MS = [0, HOUR_MS, 6 * HOUR_MS, DAY_MS, 7 * DAY_MS];

/** What a run does when its provider's quota is spent. */
export function QuotaWaitField(props: { plannedMs: number | undefined; changes: PlanChanges }): ReactNode {
  const { plannedMs = 0, changes } = props;
  const chosenMs = changes.choices.waitForQuotaMs ?? plannedMs;
  const options = [...new Set([...USUAL_WAITS_MS, chosenMs])]
    .sort((one, other) => one - other)
    .map((waitMs) => ({ value: String(waitMs), label: describeWait(waitMs) }));
  return (
    <Field
      className="max-sm:col-span-full"
      label="When a quota is spent"
      hint={chosenMs > 0 ? "It goes on by itself after the reset." : "Someone has to resume it."}
    >
      <Select
        value={String(chosenMs)}
        options={options}
        onValueChange={(waitMs) => changes.choose({ waitForQuotaMs: Number(waitMs) })}
      />
    </Field>
  );
}

function describeWait(waitMs: number): string {
  if (waitMs === 0) return "Pause";
  return `Wait up to ${waitMs > DAY_MS && waitMs % DAY_MS === 0 ? `${waitMs / DAY_MS} days` : formatDuration(waitMs)}`;
}
