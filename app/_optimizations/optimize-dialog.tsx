"use client";

import { useMutation } from "@tanstack/react-query";
import type { inferRouterInputs } from "@trpc/server";
import { Wrench } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { JudgeField } from "@/app/_measurements/judge-field";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input, Textarea } from "@/app/_ui/input";
import { Select } from "@/app/_ui/select";
import { Switch } from "@/app/_ui/switch";
import { ArgsField } from "@/app/_work/args-field";
import type { ApiRouter } from "@/server/api/router";
import { MAX_PARALLEL } from "@/server/core/measurements/measurement-options";
import {
  MAX_BATCH,
  MAX_ITERATIONS,
  type OptimizationOptions,
} from "@/server/core/optimizations/optimization-options";
import {
  DEFAULT_LOOP_OPTIONS as DEFAULTS,
  DEFAULT_MIN_GAIN,
} from "@/server/core/optimizations/optimization-rules";

type Proposal = inferRouterInputs<ApiRouter>["optimizations"]["propose"];
type Metric = OptimizationOptions["metric"];

const METRICS: { value: Metric; label: string }[] = [
  { value: "success", label: "Raise the success rate" },
  { value: "cost", label: "Lower the cost" },
  { value: "turns", label: "Take fewer turns" },
  { value: "duration", label: "Take less time" },
];

export interface OptimizeProps {
  projectId: string;
  name: string;
  /** Its workflow.md, which picks among files that share the name. */
  path?: string | null;
}

/** Proposes an optimization of a workflow as it is now, and opens the plan. */
export function OptimizeButton(props: OptimizeProps): ReactNode {
  if (!useHasRole("member")) return null;
  return (
    <Dialog
      title={`Optimize ${props.name}`}
      description="An agent tries fixes in a worktree, and trials decide which are kept. You approve the plan first."
      trigger={<Button icon={Wrench}>Optimize</Button>}
      className="top-[6dvh] max-h-[88dvh] max-w-lg"
    >
      <OptimizeForm {...props} />
    </Dialog>
  );
}

/** It stays pending while the plan's page opens. */
export function useProposeOptimization(): {
  mutate: (proposal: Proposal) => void;
  error: unknown;
  isPending: boolean;
} {
  const router = useRouter();
  const { mutate, error, isPending, isSuccess } = useMutation(
    useTRPC().optimizations.propose.mutationOptions({
      meta: { showsOwnError: true, changesNothing: true },
      onSuccess: ({ id }) => router.push(`/optimizations/${id}`),
    }),
  );
  return { mutate, error, isPending: isPending || isSuccess };
}

function OptimizeForm({ projectId, name, path }: OptimizeProps): ReactNode {
  const [metric, setMetric] = useState(DEFAULTS.metric);
  const propose = useProposeOptimization();
  return (
    <DialogForm
      mutation={propose}
      submitLabel="Review plan"
      onSubmit={(fields) =>
        propose.mutate({ projectId, workflow: { name: path ?? name }, metric, ...readFields(fields) })
      }
    >
      <Field label="Aim">
        <Select value={metric} options={METRICS} onValueChange={setMetric} />
      </Field>
      <div className="grid grid-cols-2 items-start gap-3">
        <Whole name="target" label="Target rate (%)" max={100} initial={100 * DEFAULTS.targetRate} />
        {metric !== "success" && (
          <Whole name="gain" label="Least gain (%)" max={99} initial={100 * DEFAULT_MIN_GAIN} />
        )}
        <Whole name="rounds" label="Most rounds" max={MAX_ITERATIONS} initial={DEFAULTS.maxIterations} />
        <Whole name="runs" label="Trials per batch" max={MAX_BATCH} initial={DEFAULTS.runs} />
        <Whole name="parallel" label="At a time" max={MAX_PARALLEL} initial={1} />
      </div>
      <div className="grid grid-cols-2 items-start gap-3">
        <Field label="Held-out cases (%)" hint="The fixer never sees them, and they alone prove a fix.">
          <Input name="holdout" type="number" min={1} max={99} placeholder="None" />
        </Field>
        <Field label="Files it may edit" hint="Globs from the project's root, one a line.">
          <Textarea name="mayEdit" rows={1} className="min-h-8" placeholder="Any but the test's" />
        </Field>
      </div>
      <label className="flex items-start gap-2.5">
        <Switch name="quick" />
        <span>
          Quick: one batch per round
          <span className="block text-xs text-fg-subtle">
            For trials that are costly or post in public. The result is unproven.
          </span>
        </span>
      </label>
      <details className="space-y-2">
        <summary className="w-fit rounded text-fg-muted hover:text-fg">More options</summary>
        <div className="grid grid-cols-2 items-start gap-3">
          <Whole
            name="stagnation"
            label="Rounds without gain"
            max={MAX_ITERATIONS}
            initial={DEFAULTS.stagnationLimit}
          />
          <Field label="Seconds between trials">
            <Input name="spacing" type="number" min={0} max={86_400} step="any" defaultValue={0} />
          </Field>
        </div>
        <label className="flex items-center gap-2.5">
          <Switch name="worktree" /> Give each trial a git worktree of its own
        </label>
        <JudgeField />
        <ArgsField />
      </details>
    </DialogForm>
  );
}

export function Whole(props: { name: string; label: string; max: number; initial: number }): ReactNode {
  return (
    <Field label={props.label}>
      <Input name={props.name} type="number" required min={1} max={props.max} defaultValue={props.initial} />
    </Field>
  );
}

function readFields(
  fields: Partial<Record<string, string>>,
): Partial<OptimizationOptions> & { argsText?: string } {
  return {
    targetRate: Number(fields.target) / 100,
    minGain: fields.gain === undefined ? null : Number(fields.gain) / 100,
    maxIterations: Number(fields.rounds),
    stagnationLimit: Number(fields.stagnation),
    runs: Number(fields.runs),
    parallel: Number(fields.parallel),
    spacingMs: 1000 * Number(fields.spacing),
    worktree: fields.worktree !== undefined,
    quick: fields.quick !== undefined,
    judgeModel: fields.judgeModel || null,
    holdout: fields.holdout ? Number(fields.holdout) / 100 : null,
    mayEdit: fields.mayEdit?.split(/\r?\n/).filter((glob) => glob.trim() !== ""),
    argsText: fields.argsText,
  };
}
