"use client";

import { GitBranch, History, PiggyBank } from "lucide-react";
import type { ReactNode } from "react";
import { RuntimeSelect } from "@/app/_runtimes/runtime-select";
import { Badge } from "@/app/_ui/badge";
import { ModelPicker } from "@/app/_ui/model-picker";
import type { PlanChoices } from "@/app/_work/use-plan";
import { ACCESS_DESCRIPTIONS } from "@/server/core/agents/access";
import { runtimeLabel } from "@/server/core/agents/runtimes";
import { count } from "@/server/core/text/text";
import { AccessSelect } from "./access-select";
import type { Plan } from "./plan-facts";

interface PlanPhasesProps {
  plan: Plan;
  choices: PlanChoices;
  onChange: (change: PlanChoices) => void;
}

const ROW = "flex flex-wrap items-center gap-x-3 gap-y-1.5 px-4 py-2";
const PICKER = "w-full @lg:w-64";

/** Each phase with the model that its agents would use, then the run's model. Put it in a `@container`. */
export function PhaseModels({ plan, choices, onChange }: PlanPhasesProps): ReactNode {
  const chosen = new Map(Object.entries(choices.phaseModels ?? plan.phaseModels));
  const taken = new Map(plan.reuse?.phases.map(({ title, answers }) => [title, answers]));
  const noModel = plan.runtime === "builtin" ? "No model" : `${runtimeLabel(plan.runtime)}'s default`;
  function choose(title: string, model: string | null): void {
    const others = [...chosen].filter(([other]) => other !== title);
    onChange({
      phaseModels: Object.fromEntries(model === null ? others : [...others, [title, model]]),
    });
  }
  return (
    <>
      <ol aria-label="Phases">
        {plan.phases.map(({ title, detail, agents, models, isIsolated }, index) => (
          <li key={title} className={ROW}>
            <span className="grid size-5 shrink-0 place-items-center rounded-full bg-muted text-xs text-fg-muted">
              {index + 1}
            </span>
            <div className="min-w-0 flex-1 wrap-anywhere">
              <p className="flex flex-wrap items-center gap-x-2">
                <span className="font-medium">{title}</span>
                <span className="text-fg-subtle">
                  {agents > 0 ? `about ${count(agents, "agent")}` : "no agents in a dry run"}
                </span>
                {taken.has(title) && (
                  <Badge tone="success" icon={History}>
                    {count(taken.get(title) ?? 0, "answer")} taken
                  </Badge>
                )}
                {chosen.has(title) && plan.tuning?.phaseModels[title] === chosen.get(title) && (
                  <Badge tone={plan.tuning?.stale ? "warning" : "success"} icon={PiggyBank}>
                    {plan.tuning?.stale ? "Adopted model, stale" : "Adopted model"}
                  </Badge>
                )}
                {isIsolated && <Badge icon={GitBranch}>Isolated</Badge>}
              </p>
              {detail && <p className="text-fg-muted">{detail}</p>}
            </div>
            <ModelPicker
              aria-label={`Model for ${title}`}
              className={PICKER}
              value={chosen.get(title) ?? null}
              emptyLabel={
                chosen.has(title) ? "As the script says" : models.map((model) => model ?? noModel).join(", ")
              }
              onValueChange={(model) => choose(title, model)}
            />
          </li>
        ))}
      </ol>
      <div className={ROW}>
        <p className="min-w-0 flex-1">
          <span className="font-medium">Run&apos;s model</span>{" "}
          <span className="text-fg-subtle">for agents that name none</span>
        </p>
        <ModelPicker
          aria-label="Run's model"
          className={PICKER}
          value={choices.model ?? plan.model}
          emptyLabel={plan.runtime !== "builtin" && plan.model === null ? noModel : undefined}
          onValueChange={(model) => onChange({ model: model ?? undefined })}
        />
      </div>
    </>
  );
}

/** A run's models, then what else holds for the whole run. */
export function PlanPhases({ plan, choices, onChange }: PlanPhasesProps): ReactNode {
  const access = choices.access ?? plan.access;
  return (
    <div className="@container py-2">
      <PhaseModels plan={plan} choices={choices} onChange={onChange} />
      <div className={ROW}>
        <p className="min-w-0 flex-1">
          <span className="font-medium">Runtime</span>{" "}
          <span className="text-fg-subtle">the program that runs its agents</span>
        </p>
        <RuntimeSelect
          aria-label="Runtime"
          className={PICKER}
          value={choices.runtime ?? plan.runtime}
          onValueChange={(runtime) => onChange({ runtime })}
        />
      </div>
      <div className={ROW}>
        <p className="min-w-0 flex-1">
          <span className="font-medium">Access</span>{" "}
          <span className="text-fg-subtle">{ACCESS_DESCRIPTIONS[access]}</span>
        </p>
        <AccessSelect
          aria-label="Access"
          className={PICKER}
          value={access}
          onValueChange={(chosen) => onChange({ access: chosen })}
        />
      </div>
    </div>
  );
}
