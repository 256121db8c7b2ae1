"use client";

import type { ReactNode } from "react";
import { ButtonLink } from "@/app/_ui/button";
import { Select } from "@/app/_ui/select";
import type { RuntimeName } from "@/server/core/project-settings";
import { useRuntimeChoices } from "./use-runtimes";

export interface RuntimeProps {
  value: RuntimeName;
  onValueChange: (runtime: RuntimeName) => void;
}

/** One that is missing can still be chosen: the plan then says how to install it. */
export function RuntimeSelect(
  props: RuntimeProps & { "aria-label"?: string; className?: string },
): ReactNode {
  const options = useRuntimeChoices().map(({ value, label, lack }) => ({
    value,
    label: lack === null ? label : `${label} (${lack.toLowerCase()})`,
  }));
  return <Select options={options} {...props} />;
}

/** Where to mend what blocks a plan on this runtime. */
export function SetUpLink({ runtime = "builtin" }: { runtime?: RuntimeName }): ReactNode {
  const isBuiltin = runtime === "builtin";
  return (
    <ButtonLink size="sm" href={isBuiltin ? "/settings/models" : "/settings/agents"}>
      {isBuiltin ? "Set up a model" : "See runtimes"}
    </ButtonLink>
  );
}
