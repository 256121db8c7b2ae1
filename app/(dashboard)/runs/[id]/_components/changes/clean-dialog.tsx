import { useMutation, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useTRPC } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { QueryState } from "@/app/_ui/query-state";
import { Warnings } from "@/app/_work/work-notices";
import { count } from "@/server/core/text/text";

const LISTED_BRANCHES = 10;

const branchesText = (amount: number): string => count(amount, "branch", "branches");

export function CleanDialog({ runId, isGitUrl }: { runId: string; isGitUrl: boolean }): ReactNode {
  const clean = useMutation(
    useTRPC().changes.clean.mutationOptions({
      onSuccess: ({ branches }) => void toast.success(`Deleted ${branchesText(branches.length)}.`),
    }),
  );
  return (
    <ConfirmDialog
      title="Delete this run's branches?"
      description={`Their diffs stay readable here, and a merge's branch stays.${isGitUrl ? " They are deleted at the origin too." : ""}`}
      confirmLabel="Delete branches"
      trigger={
        <Button size="sm" variant="ghost" icon={Trash2}>
          Clean
        </Button>
      }
      onConfirm={() => clean.mutateAsync({ id: runId })}
    >
      <Preview runId={runId} />
    </ConfirmDialog>
  );
}

function Preview({ runId }: { runId: string }): ReactNode {
  const query = useQuery(useTRPC().changes.cleaning.queryOptions({ id: runId }, { gcTime: 0 }));
  return (
    <QueryState query={query}>
      {({ branches, kept }) => (
        <>
          <p>
            This deletes {branchesText(branches.length)}
            {kept.length > 0 && ` and keeps ${kept.length}`}. What was not merged or adopted can then no
            longer be.
          </p>
          <Warnings
            warnings={kept.slice(0, LISTED_BRANCHES).map(({ branch, reason }) => `${branch}: ${reason}`)}
          />
        </>
      )}
    </QueryState>
  );
}
