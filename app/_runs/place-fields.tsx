"use client";

import type { ReactNode } from "react";
import { useWorkspace } from "@/app/_client/workspace";
import { Field } from "@/app/_ui/field";
import { Select } from "@/app/_ui/select";
import { PlanFields } from "@/app/_work/plan-form";
import { RefPicker } from "@/app/_work/ref-picker";
import type { PlanChanges } from "@/app/_work/use-plan";
import { describePinnedRef, type PinnedRef } from "@/server/core/runs/pinned-ref";
import type { RunOptions } from "@/server/core/runs/run-options";
import { FROM_OWN_CHECKOUT, IN_WORKTREE } from "@/server/core/runs/run-place-text";
import type { Plan } from "./plan-facts";

const PLACES = [
  { value: "folder", label: "The project's folder" },
  { value: "worktree", label: "A worktree" },
] as const;

type Place = Pick<RunOptions, "ref" | "inWorktree">;

interface PlaceFieldsProps {
  projectId: string;
  value: Place;
  pinned?: PinnedRef;
  onChange: (change: Place) => void;
}

/** Which commit a run works on, and whether it keeps out of the project's folder. Put it in a grid. */
export function PlaceFields({ projectId, value, pinned, onChange }: PlaceFieldsProps): ReactNode {
  const project = useWorkspace().projects.find(({ id }) => id === projectId);
  const { ref = null, inWorktree = false } = value;
  const hasNoChoice = ref !== null || Boolean(project?.gitUrl);
  const isApart = hasNoChoice || inWorktree;
  return (
    <>
      <Field
        label="Commit"
        hint={pinned ? `Pinned to ${describePinnedRef(pinned)}.` : "Or a branch, a tag or a pull request."}
      >
        <RefPicker
          projectId={projectId}
          value={ref}
          emptyLabel="What the project has checked out"
          onValueChange={(chosen) => onChange({ ref: chosen })}
        />
      </Field>
      <Field
        label="Agents work in"
        hint={ref ? FROM_OWN_CHECKOUT : isApart ? IN_WORKTREE : "Edits go straight into your files."}
      >
        <Select
          value={isApart ? "worktree" : "folder"}
          options={PLACES}
          disabled={hasNoChoice}
          onValueChange={(place) => onChange({ inWorktree: place === "worktree" })}
        />
      </Field>
    </>
  );
}

export function PlanPlace(props: { projectId: string; plan: Plan; changes: PlanChanges }): ReactNode {
  const { projectId, plan, changes } = props;
  if (!plan.checkout) return null;
  const { ref = plan.ref?.given, inWorktree = plan.inWorktree } = changes.choices;
  return (
    <PlanFields>
      <input type="hidden" name="shownCommit" value={plan.checkout.commit} />
      <PlaceFields
        projectId={projectId}
        value={{ ref, inWorktree }}
        pinned={plan.ref}
        onChange={changes.choose}
      />
    </PlanFields>
  );
}
