import { CircleAlert, EyeOff } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiOutputs } from "@/app/_client/trpc";
import { Badge } from "@/app/_ui/badge";

export type Workflow = ApiOutputs["workflows"]["get"];

const ORIGIN_LABELS: Record<Workflow["origin"], string> = {
  project: "Project",
  home: "Home folder",
  plugin: "Plugin",
  example: "Example",
  unsaved: "Not saved",
};

export function OriginBadge({ origin }: Pick<Workflow, "origin">): ReactNode {
  return <Badge tone={origin === "project" ? "accent" : "neutral"}>{ORIGIN_LABELS[origin]}</Badge>;
}

/** Why a workflow cannot be run by its name, if it cannot. */
export function ProblemBadge({ error, hiddenBy }: Pick<Workflow, "error" | "hiddenBy">): ReactNode {
  if (error) {
    return (
      <Badge tone="danger" icon={CircleAlert}>
        Invalid
      </Badge>
    );
  }
  return hiddenBy && <Badge icon={EyeOff}>Hidden</Badge>;
}
