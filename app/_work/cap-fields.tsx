"use client";

import type { ComponentProps, ReactNode } from "react";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { MAX_AGENTS, type RunOptions } from "@/server/core/runs/run-options";

type Fields = Partial<Record<string, string>>;

/** A blank cap is no cap. */
export function readCostCap({ maxCostUsd }: Fields): number | null {
  return maxCostUsd?.trim() ? Number(maxCostUsd) : null;
}

/** Reads the cost cap of a form, and its agent cap if it has one. */
export function readCaps(fields: Fields): Pick<RunOptions, "maxAgents" | "maxCostUsd"> {
  const maxAgents = fields.maxAgents === undefined ? undefined : Number(fields.maxAgents);
  return { maxAgents, maxCostUsd: readCostCap(fields) };
}

interface CapFieldProps extends Pick<ComponentProps<"input">, "min" | "value" | "onChange"> {
  defaultValue?: number | null;
  hint: ReactNode;
}

export function AgentCapField({ defaultValue, hint, min = 1, ...input }: CapFieldProps): ReactNode {
  return (
    <Field label="Agent cap" hint={hint}>
      <Input
        name="maxAgents"
        type="number"
        required
        min={min}
        max={MAX_AGENTS}
        defaultValue={defaultValue ?? undefined}
        {...input}
      />
    </Field>
  );
}

export function CostCapField({ defaultValue, hint, min = 0, ...input }: CapFieldProps): ReactNode {
  return (
    <Field label="Cost cap (USD)" hint={hint}>
      <Input
        name="maxCostUsd"
        type="number"
        inputMode="decimal"
        min={min}
        step="any"
        placeholder="No cap"
        defaultValue={defaultValue ?? undefined}
        {...input}
      />
    </Field>
  );
}
