"use client";

import { skipToken, useMutation, useQuery } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { type ReactElement, type ReactNode, useState } from "react";
import { type ApiInputs, type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { QueryState } from "@/app/_ui/query-state";
import { SkeletonRows } from "@/app/_ui/skeleton";
import { jsonText } from "@/app/_ui/value-view";
import type { VariantOptions } from "@/server/core/measurements/measurement-options";
import type { MeasurementPlan, MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { measurementHref } from "./links";
import { MeasureFields, readMeasureFields } from "./measure-fields";
import { VariantFields } from "./variant-fields";
import { skillChoiceOf, SkillField } from "./skill-field";

type Workflow = ApiOutputs["workflows"]["get"];

interface MeasureProps {
  projectId: string;
  name: string;
  /** Picks among files that share the name. */
  path?: string;
  /** Starts from the choices of these, which were measured together. */
  like?: readonly MeasurementSummary[];
}

/** What names a workflow to the services that measure it. */
function measuredSource(workflow: Workflow): ApiInputs["measurements"]["propose"]["workflow"] {
  const { name, path, origin, format, hiddenBy, source } = workflow;
  if (origin !== "unsaved" && format === "script" && !hiddenBy) return { name };
  if (path !== null) return { name: path };
  return format === "script" ? { script: source ?? "" } : { markdown: source ?? "" };
}

/** Proposes a measurement of a workflow as it is now, and opens the plan. */
export function MeasureDialog({ trigger, ...props }: MeasureProps & { trigger: ReactElement }): ReactNode {
  return (
    <Dialog
      title={`Measure ${props.name}`}
      description="Runs it several times, to see how often it works and why it fails. You approve the plan first."
      trigger={trigger}
      className="top-[6dvh] max-h-[88dvh] max-w-lg"
    >
      <LoadedForm {...props} />
    </Dialog>
  );
}

/** Proposes a measurement of every workflow and skill of the project. */
export function MeasureAllDialog({
  projectId,
  trigger,
}: {
  projectId: string;
  trigger: ReactElement;
}): ReactNode {
  return (
    <Dialog
      title="Measure all workflows"
      description="Measures each workflow.md, skill and saved script of the project in turn, under one approval and one cap."
      trigger={trigger}
      className="top-[6dvh] max-h-[88dvh] max-w-lg"
    >
      <MeasureForm projectId={projectId} workflow={null} like={[]} plan={undefined} />
    </Dialog>
  );
}

function LoadedForm({ projectId, name, path, like = [] }: MeasureProps): ReactNode {
  const trpc = useTRPC();
  const earlier = useQuery(trpc.measurements.plan.queryOptions(like[0] ? { id: like[0].id } : skipToken));
  // Two files can share a title, so measuring again goes by the file that was measured.
  const source = { projectId, name, path: path ?? earlier.data?.path ?? undefined };
  const workflow = useQuery(trpc.workflows.get.queryOptions(source, { enabled: !earlier.isLoading }));
  if (earlier.isLoading) return <SkeletonRows rows={3} />;
  return (
    <QueryState query={workflow} skeleton={<SkeletonRows rows={3} />}>
      {(found) => <MeasureForm projectId={projectId} workflow={found} like={like} plan={earlier.data} />}
    </QueryState>
  );
}

interface MeasureFormProps extends Required<Pick<MeasureProps, "projectId" | "like">> {
  /** Null for all of them. */
  workflow: Workflow | null;
  plan: MeasurementPlan | undefined;
}

function MeasureForm({ projectId, workflow, like, plan }: MeasureFormProps): ReactNode {
  const router = useRouter();
  const hasAgents = workflow?.kind !== "shell" && workflow?.kind !== "http";
  const isSkill = workflow?.kind === "skill";
  const [skill, setSkill] = useState(skillChoiceOf(like));
  const [variants, setVariants] = useState<Required<Omit<VariantOptions, "skill">>>({
    models: [...new Set(like.flatMap(({ model }) => model ?? []))],
    runtimes: [...new Set(like.flatMap(({ runtime }) => runtime ?? []))],
  });
  const propose = useMutation(
    useTRPC().measurements.propose.mutationOptions({
      meta: { showsOwnError: true, changesNothing: true },
      onSuccess: ({ id }) => router.push(measurementHref(id)),
    }),
  );
  return (
    <DialogForm
      mutation={{ error: propose.error, isPending: propose.isPending || propose.isSuccess }}
      submitLabel="Review plan"
      onSubmit={(fields) =>
        propose.mutate({
          ...{
            projectId,
            workflow: workflow ? measuredSource(workflow) : ({ all: true } as const),
            minRate: plan?.minRate,
          },
          ...readMeasureFields(fields),
          ...(hasAgents && variants),
          ...(isSkill && { skill }),
        })
      }
    >
      {isSkill && <SkillField value={skill} onChange={setSkill} />}
      <MeasureFields
        defaultRuns={plan?.runs}
        defaults={plan && { ...plan, argsText: plan.args === undefined ? "" : jsonText(plan.args) }}
        runsHint="5 give a first look, and 20 can prove a clear fix."
        hasAgents={hasAgents}
        models={<VariantFields value={variants} onChange={setVariants} />}
      />
    </DialogForm>
  );
}
