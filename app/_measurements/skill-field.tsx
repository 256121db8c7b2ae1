"use client";

import type { ReactNode } from "react";
import { Field } from "@/app/_ui/field";
import { Select } from "@/app/_ui/select";
import type { SKILL_CHOICES } from "@/server/core/measurements/measurement-options";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";

type SkillChoice = (typeof SKILL_CHOICES)[number];

const OPTIONS = [
  { value: "with", label: "With the skill" },
  { value: "without", label: "Without it" },
  { value: "both", label: "Both, side by side" },
] as const;

/** The choice that these measurements, which were proposed together, were made with. */
export function skillChoiceOf(measurements: readonly MeasurementSummary[]): SkillChoice {
  const without = measurements.filter(({ withoutSkill }) => withoutSkill).length;
  return without === 0 ? "with" : without === measurements.length ? "without" : "both";
}

export function SkillField(props: { value: SkillChoice; onChange: (value: SkillChoice) => void }): ReactNode {
  return (
    <Field label="Skill" hint="The same cases without the skill show what it adds.">
      <Select value={props.value} options={OPTIONS} onValueChange={props.onChange} />
    </Field>
  );
}
