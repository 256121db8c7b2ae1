"use client";

import { useQuery } from "@tanstack/react-query";
import { PiggyBank } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { describePhaseModels } from "@/server/core/tuning/search-text";

/** The adopted models of a script, on its own page and on that of the workflow.md that proved them. */
export function DefaultModels({ projectId, workflow }: { projectId: string; workflow: string }): ReactNode {
  const { data } = useQuery(useTRPC().optimizations.defaultModels.queryOptions({ projectId }));
  const adopted = data?.find((entry) => entry.subject === workflow || entry.workflow === workflow);
  if (!adopted) return null;
  const { searchId, phaseModels, stale } = adopted;
  return (
    <Callout
      tone={stale ? "warning" : "neutral"}
      icon={stale ? undefined : PiggyBank}
      title={stale ? "Default models, stale" : "Default models"}
      action={
        <ButtonLink size="sm" prefetch={false} href={`/optimizations/${searchId}`}>
          Open the search
        </ButtonLink>
      }
    >
      <p>{describePhaseModels(phaseModels)}</p>
      {stale && <p>{stale}</p>}
    </Callout>
  );
}
