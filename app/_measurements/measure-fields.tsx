"use client";

import { type ReactNode, useState } from "react";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { ModelPicker } from "@/app/_ui/model-picker";
import { Select } from "@/app/_ui/select";
import { Switch } from "@/app/_ui/switch";
import { ArgsField } from "@/app/_work/args-field";
import {
  DEFAULT_RUNS,
  MAX_PARALLEL,
  MAX_RUNS,
  type TrialOptions,
} from "@/server/core/measurements/measurement-options";
import { RUNTIME_NAMES } from "@/server/core/project-settings";
import type { RunOptions } from "@/server/core/runs/run-options";
import { JudgeField } from "./judge-field";

type Fields = Partial<Record<string, string>>;

export interface MeasureChoices extends Omit<TrialOptions, "minRate"> {
  argsText: string | undefined;
  options: Pick<RunOptions, "model" | "runtime">;
}

/** Reads what `MeasureFields` put in a form, in the shape that `measurements.propose` takes. */
export function readMeasureFields(fields: Fields): MeasureChoices {
  return {
    runs: Number(fields.runs),
    parallel: Number(fields.parallel),
    spacingMs: 1000 * Number(fields.spacing ?? 0),
    worktree: fields.worktree !== undefined,
    categorizeWithModel: fields.categorizeWithModel !== undefined,
    judgeModel: fields.judgeModel || null,
    argsText: fields.argsText,
    options: {
      model: fields.model || undefined,
      runtime: RUNTIME_NAMES.find((name) => name === fields.runtime),
    },
  };
}

interface MeasureFieldsProps {
  defaultRuns?: number;
  defaults?: Partial<Omit<MeasureChoices, "runs" | "options">>;
  runsHint?: ReactNode;
  /** False leaves out the args, the model and the runtime, as for a shell command or an HTTP request. */
  hasAgents?: boolean;
  /** Stands in the place of the model and the runtime. */
  models?: ReactNode;
}

/** How trials run. Put it in a Form. */
export function MeasureFields(props: MeasureFieldsProps): ReactNode {
  const {
    defaultRuns = DEFAULT_RUNS,
    defaults = {},
    runsHint,
    hasAgents = true,
    models = <ModelFields />,
  } = props;
  return (
    <>
      <div className="grid grid-cols-2 items-start gap-3">
        <Field label="Trials" hint={runsHint}>
          <Input name="runs" type="number" required min={1} max={MAX_RUNS} defaultValue={defaultRuns} />
        </Field>
        <Field label="At a time">
          <Input
            name="parallel"
            type="number"
            required
            min={1}
            max={MAX_PARALLEL}
            defaultValue={defaults.parallel ?? 1}
          />
        </Field>
      </div>
      {hasAgents && models}
      {hasAgents && <ArgsField defaultValue={defaults.argsText} />}
      {/* Unlike a Disclosure, this keeps its fields in the form while it is folded. */}
      <details className="space-y-2">
        <summary className="w-fit rounded text-fg-muted hover:text-fg">More options</summary>
        <Field label="Seconds between trials" hint="For a service that limits how often it is called.">
          <Input
            name="spacing"
            type="number"
            min={0}
            max={86_400}
            step="any"
            defaultValue={(defaults.spacingMs ?? 0) / 1000}
          />
        </Field>
        <JudgeField defaultValue={defaults.judgeModel} />
        <label className="flex items-center gap-2.5 pt-2">
          <Switch name="worktree" defaultChecked={defaults.worktree} /> Give each trial a git worktree of its
          own
        </label>
        <label className="flex items-center gap-2.5">
          <Switch name="categorizeWithModel" defaultChecked={defaults.categorizeWithModel} /> Ask a model
          about failures where the rules are unsure
        </label>
      </details>
    </>
  );
}

const RUNTIME_OPTIONS = [
  { value: "", label: "The project's runtime" },
  ...RUNTIME_NAMES.map((name) => ({ value: name, label: name })),
];

export function ModelFields(): ReactNode {
  const [model, setModel] = useState<string | null>(null);
  const [runtime, setRuntime] = useState("");
  return (
    <div className="grid grid-cols-2 items-start gap-3">
      <Field label="Model">
        <ModelPicker value={model} emptyLabel="The project's model" onValueChange={setModel} />
        <input type="hidden" name="model" value={model ?? ""} />
      </Field>
      <Field label="Runtime">
        <Select name="runtime" value={runtime} options={RUNTIME_OPTIONS} onValueChange={setRuntime} />
      </Field>
    </div>
  );
}
