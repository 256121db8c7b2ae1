import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { FormError } from "@/app/_ui/form";
import type { OptimizationDetail, RoundView } from "@/server/core/optimizations/optimization-view";
import { hasEnded } from "@/server/core/runs/run-status";

export function RejectFixButton(props: { optimization: OptimizationDetail; round: RoundView }): ReactNode {
  const { id, status, adoptedAt } = props.optimization;
  const { number, kept } = props.round;
  const reject = useMutation(
    useTRPC().optimizations.reject.mutationOptions({ meta: { showsOwnError: true } }),
  );
  if (!useHasRole("member") || !kept || !hasEnded(status)) return null;
  return (
    <ConfirmDialog
      title={`Reject the fix of round ${number}?`}
      description="It is taken out of the branch, of what Adopt merges, and of the failure catalog. Its diff stays on this page."
      confirmLabel="Reject fix"
      trigger={<Button size="sm">Reject</Button>}
      onConfirm={() => reject.mutateAsync({ id, round: number })}
    >
      {adoptedAt !== null && (
        <Callout tone="warning">It has been adopted already. Undo it in your files by hand.</Callout>
      )}
      <FormError error={reject.error} />
    </ConfirmDialog>
  );
}
