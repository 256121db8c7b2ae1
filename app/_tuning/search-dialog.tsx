"use client";

import { PiggyBank } from "lucide-react";
import { type ReactNode, useState } from "react";
import { JudgeField } from "@/app/_measurements/judge-field";
import { type OptimizeProps, useProposeOptimization, Whole } from "@/app/_optimizations/optimize-dialog";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { ModelListField } from "@/app/_ui/model-list-field";
import { ArgsField } from "@/app/_work/args-field";
import { MAX_PARALLEL, MAX_RUNS } from "@/server/core/measurements/measurement-options";
import { DEFAULT_LOOP_OPTIONS } from "@/server/core/optimizations/optimization-rules";
import { DEFAULT_MAX_TRIALS, HIGHEST_TARGET } from "@/server/core/tuning/search-rules";

const NO_MODELS = new Error("Add the models to try.");

/** Proposes a model search for a workflow as it is now, and opens the plan. */
export function SearchButton(props: OptimizeProps): ReactNode {
  return (
    <Dialog
      title={`Find cheaper models for ${props.name}`}
      description="Trials find the cheapest model for each phase, and fresh ones prove the result. No file changes, and you approve the plan first."
      trigger={<Button icon={PiggyBank}>Find cheaper models</Button>}
      className="top-[6dvh] max-h-[88dvh] max-w-lg"
    >
      <SearchForm {...props} />
    </Dialog>
  );
}

function SearchForm({ projectId, name, path }: OptimizeProps): ReactNode {
  const [models, setModels] = useState<string[]>([]);
  const [wasSubmitted, setWasSubmitted] = useState(false);
  const propose = useProposeOptimization();
  function submit(fields: Partial<Record<string, string>>): void {
    setWasSubmitted(true);
    if (models.length === 0) return;
    propose.mutate({
      ...{ projectId, workflow: { name: path ?? name }, metric: "cost", models },
      targetRate: Number(fields.target) / 100,
      maxTrials: Number(fields.trials),
      parallel: Number(fields.parallel),
      judgeModel: fields.judgeModel || null,
      argsText: fields.argsText,
    });
  }
  const error = wasSubmitted && models.length === 0 ? NO_MODELS : propose.error;
  return (
    <DialogForm
      mutation={{ error, isPending: propose.isPending }}
      submitLabel="Review plan"
      onSubmit={submit}
    >
      <ModelListField
        hint="Each needs a price. Add the one that you use now, so that a phase can keep it."
        placeholder="Add a model"
        value={models}
        onChange={setModels}
      />
      <div className="grid grid-cols-2 items-start gap-3 sm:grid-cols-3">
        <Whole
          name="target"
          label="Target rate (%)"
          max={100 * HIGHEST_TARGET}
          initial={100 * DEFAULT_LOOP_OPTIONS.targetRate}
        />
        <Whole name="trials" label="Most trials" max={MAX_RUNS} initial={DEFAULT_MAX_TRIALS} />
        <Whole name="parallel" label="At a time" max={MAX_PARALLEL} initial={1} />
      </div>
      <details className="space-y-2">
        <summary className="w-fit rounded text-fg-muted hover:text-fg">More options</summary>
        <JudgeField />
        <ArgsField />
      </details>
    </DialogForm>
  );
}
