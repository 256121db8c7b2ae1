"use client";

import { GitMerge } from "lucide-react";
import type { ReactNode } from "react";
import { RuntimeSelect } from "@/app/_runtimes/runtime-select";
import { Code } from "@/app/_ui/code-block";
import { Fact, Facts } from "@/app/_ui/facts";
import { Field } from "@/app/_ui/field";
import { LongText } from "@/app/_ui/long-text";
import { ModelPicker } from "@/app/_ui/model-picker";
import { CostCapField } from "@/app/_work/cap-fields";
import { PlanFields, PlanForm, PlanSection } from "@/app/_work/plan-form";
import { usePlan } from "@/app/_work/use-plan";
import { describeMerge, leftOut, nameSome } from "@/server/core/merges/merge-text";
import type { MergePlan, MergeView } from "@/server/core/merges/merge-view";

export function MergePlanCard({ merge }: { merge: MergeView }): ReactNode {
  const open = usePlan("merge", merge.id);
  return (
    <PlanForm
      open={open}
      title={`Merge ${merge.workflow}`}
      proposal={merge}
      summary={() => `${describeMerge(merge)} It touches no checkout.`}
      approveLabel={() => "Start merging"}
      approveIcon={GitMerge}
    >
      {(plan) => (
        <>
          <PlanSection>
            <MergeFacts merge={merge} plan={plan} />
          </PlanSection>
          {plan.resolver && (
            <PlanFields>
              <CostCapField
                {...open.capField("maxCostUsd", plan.maxCostUsd)}
                hint="For all resolvers together. The conflicts that remain are left out."
              />
              <Field label="The resolver's model">
                <ModelPicker
                  value={plan.resolver.model}
                  onValueChange={(model) => open.choose({ model: model ?? undefined })}
                />
              </Field>
              <Field label="Runtime">
                <RuntimeSelect value={plan.runtime} onValueChange={(runtime) => open.choose({ runtime })} />
              </Field>
            </PlanFields>
          )}
        </>
      )}
    </PlanForm>
  );
}

function MergeFacts({ merge, plan }: { merge: MergeView; plan: MergePlan }): ReactNode {
  const { resolver, worktree, grants } = plan;
  const labelsOf = (changes: MergeView["changes"]): string =>
    nameSome(
      changes.map(({ label }) => label),
      10,
    );
  const granted = [
    ...grants.variables,
    ...grants.writablePaths,
    ...(grants.hideCredentials ? grants.allowedCredentials : ["all credential stores"]),
  ];
  return (
    <Facts>
      <Fact label="Changes">{labelsOf(merge.changes.filter(({ outcome }) => outcome === null))}</Fact>
      {leftOut(merge).length > 0 && <Fact label="Left out">{labelsOf(leftOut(merge))}</Fact>}
      <Fact label="Onto">
        <Code>{merge.base.slice(0, 10)}</Code>
      </Fact>
      {merge.check !== null && (
        <Fact label="Check">
          <LongText text={merge.check} format="code" />
        </Fact>
      )}
      <Fact label="Conflicts">
        {resolver
          ? `An agent with ${resolver.access} access settles each, in a worktree.`
          : "Named and left out."}
      </Fact>
      {(merge.check !== null || resolver) && (
        <>
          {worktree.copy.length > 0 && <Fact label="Copied in">{worktree.copy.join(", ")}</Fact>}
          {worktree.command && (
            <Fact label="Set-up">
              <LongText text={worktree.command} format="code" />
            </Fact>
          )}
          {granted.length > 0 && <Fact label="Granted">{granted.join(", ")}</Fact>}
          <Fact label="Sandbox">{plan.sandbox}</Fact>
        </>
      )}
    </Facts>
  );
}
