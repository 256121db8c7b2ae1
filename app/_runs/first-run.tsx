"use client";

import { useMutation } from "@tanstack/react-query";
import { FlaskConical, Workflow } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { EmptyState } from "@/app/_ui/empty-state";

const EXAMPLE = "review-changes";

/** What a project shows before it has any run. */
export function FirstRun({ projectId }: { projectId: string }): ReactNode {
  const router = useRouter();
  const propose = useMutation(
    useTRPC().runs.propose.mutationOptions({
      meta: { changesNothing: true },
      onSuccess: ({ id }) => router.push(`/runs/${id}?tab=agents`),
    }),
  );
  const action = useHasRole("member") && (
    <Button
      icon={FlaskConical}
      pending={propose.isPending || propose.isSuccess}
      onClick={() => propose.mutate({ projectId, workflow: { name: EXAMPLE }, dryRun: true })}
    >
      Dry-run an example
    </Button>
  );
  return (
    <EmptyState icon={Workflow} title="No runs yet" action={action} className="py-16">
      A run is one workflow script with its agents at work. A dry run of {EXAMPLE} shows you one: it needs no
      model, costs nothing and touches no file.
    </EmptyState>
  );
}
