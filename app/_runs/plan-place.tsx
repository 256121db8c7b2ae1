"use client";

import type { ReactNode } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { Field } from "@/app/_ui/field";
import { Select } from "@/app/_ui/select";
import { PlanFields } from "@/app/_work/plan-form";
import { RefPicker } from "@/app/_work/ref-picker";
import type { PlanChanges } from "@/app/_work/use-plan";
import { describePinnedRef } from "@/server/core/runs/pinned-ref";
import { FROM_OWN_CHECKOUT, IN_WORKTREE } from "@/server/core/runs/run-place-text";
import type { Plan } from "./plan-facts";

const PLACES = [
  { value: "folder", label: "The project's folder" },
  { value: "worktree", label: "A worktree" },
] as const;

/** Which commit a run works on, and whether it keeps out of the project's folder. */
export function PlanPlace(props: { projectId: string; plan: Plan; changes: PlanChanges }): ReactNode {
  const { projectId, plan, changes } = props;
  const project = useWorkspace().projects.find(({ id }) => id === projectId);
  if (!plan.checkout) return null;
  const { ref = plan.ref?.given ?? null, inWorktree = plan.inWorktree ?? false } = changes.choices;
  const hasNoChoice = ref !== null || Boolean(project?.gitUrl);
  const isApart = hasNoChoice || inWorktree;
  return (
    <PlanFields>
      <input type="hidden" name="shownCommit" value={plan.checkout.commit} />
      <Field
        label="Commit"
        hint={
          plan.ref ? `Pinned to the ${describePinnedRef(plan.ref)}.` : "Or a branch, a tag or a pull request."
        }
      >
        <RefPicker
          projectId={projectId}
          value={ref}
          emptyLabel="What the project has checked out"
          onValueChange={(chosen) => changes.choose({ ref: chosen })}
        />
      </Field>
      <Field
        label="Agents work in"
        hint={plan.ref ? FROM_OWN_CHECKOUT : isApart ? IN_WORKTREE : "Edits go straight into your files."}
      >
        <Select
          value={isApart ? "worktree" : "folder"}
          options={PLACES}
          disabled={hasNoChoice}
          onValueChange={(place) => changes.choose({ inWorktree: place === "worktree" })}
        />
      </Field>
    </PlanFields>
  );
}
