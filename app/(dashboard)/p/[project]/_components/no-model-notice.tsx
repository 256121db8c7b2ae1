import type { ReactNode } from "react";
import { useHasRole } from "@/app/_client/workspace";
import { ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";

export function NoModelNotice(): ReactNode {
  const isAdmin = useHasRole("admin");
  return (
    <Callout
      tone="warning"
      title="No model is set"
      action={
        isAdmin && (
          <ButtonLink size="sm" href="/settings/models">
            Set up a model
          </ButtonLink>
        )
      }
    >
      Dry runs work without one. For real runs, {isAdmin ? "add" : "ask an admin to add"} a provider and
      choose a default model.
    </Callout>
  );
}
