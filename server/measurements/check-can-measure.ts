import type { RunOptions } from "@/server/core/runs/run-options";
import type { Context } from "@/server/platform/platform";
import { checkCanStart } from "@/server/runs/check-can-start";
import { settingsOf, withOptions } from "@/server/runs/run-settings";
import type { MeasurementDraft } from "./pinned-subject";
import { modelRunsOf } from "./trial-runs";

/** Refuses a measurement whose trials could not call their models. */
export async function checkCanMeasure(ctx: Context, draft: MeasurementDraft): Promise<void> {
  for (const run of modelRunsOf(draft)) await checkCanStart(ctx, run);
}

/** A draft after its approver's choices. */
export function withChoices<Draft extends MeasurementDraft>(draft: Draft, options: RunOptions): Draft {
  const { settings } = draft;
  const { maxCostUsd, maxAgents, ...choices } = withOptions(
    {
      settingsJson: JSON.stringify(settings.run),
      maxAgents: settings.maxAgents,
      maxCostUsd: draft.maxCostUsd,
    },
    options,
  );
  return { ...draft, maxCostUsd, settings: { ...settings, maxAgents, run: settingsOf(choices) } };
}
