"use client";

import type { ReactNode } from "react";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { MAX_AGENTS } from "@/server/core/runs/run-options";

interface Caps {
  maxAgents: number;
  maxCostUsd: number | null;
}

/** Reads what `CapFields` put in a form. A blank cost cap is no cap. */
export function readCaps({ maxAgents, maxCostUsd }: Partial<Record<string, string>>): Caps {
  return { maxAgents: Number(maxAgents), maxCostUsd: maxCostUsd?.trim() ? Number(maxCostUsd) : null };
}

interface CapFieldsProps {
  caps: Caps;
  /** The browser refuses anything lower. */
  least?: Partial<Caps>;
  agentsHint: ReactNode;
  costHint: ReactNode;
}

export function CapFields({ caps, least, agentsHint, costHint }: CapFieldsProps): ReactNode {
  return (
    <div className="grid grid-cols-2 items-start gap-3">
      <Field label="Agent cap" hint={agentsHint}>
        <Input
          name="maxAgents"
          type="number"
          required
          min={least?.maxAgents ?? 1}
          max={MAX_AGENTS}
          defaultValue={caps.maxAgents}
        />
      </Field>
      <Field label="Cost cap (USD)" hint={costHint}>
        <Input
          name="maxCostUsd"
          type="number"
          inputMode="decimal"
          min={least?.maxCostUsd ?? 0}
          step="any"
          placeholder="No cap"
          defaultValue={caps.maxCostUsd ?? ""}
        />
      </Field>
    </div>
  );
}
