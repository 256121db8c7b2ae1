import { useMutation } from "@tanstack/react-query";
import { GitMerge } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useKeptText } from "@/app/_client/use-kept-text";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { Switch } from "@/app/_ui/switch";
import type { RunSummary } from "@/server/core/runs/run-view";
import { count } from "@/server/core/text/text";
import { workHref } from "@/server/core/work/work-kind";
import type { Choice } from "./use-choice";

interface MergeDialogProps {
  run: RunSummary;
  choice: Choice;
  isGitUrl: boolean;
}

export function MergeDialog(props: MergeDialogProps): ReactNode {
  const { length } = props.choice.chosen;
  return (
    <Dialog
      title={`Merge ${count(length, "change")}`}
      description="Makes one branch of them, and names any that it has to leave out. It touches no checkout."
      trigger={
        <Button size="sm" variant="primary" icon={GitMerge} disabled={length === 0}>
          Merge
        </Button>
      }
    >
      <MergeForm {...props} />
    </Dialog>
  );
}

function MergeForm({ run, choice, isGitUrl }: MergeDialogProps): ReactNode {
  const router = useRouter();
  const [check, setCheck] = useKeptText(`merge-check:${run.projectId}`);
  const [resolve, setResolve] = useState(false);
  const propose = useMutation(
    useTRPC().merges.propose.mutationOptions({
      meta: { showsOwnError: true, changesNothing: true },
      onSuccess: ({ id }) => router.push(workHref("merge", id)),
    }),
  );
  return (
    <DialogForm
      mutation={{ error: propose.error, isPending: propose.isPending || propose.isSuccess }}
      submitLabel={check.trim() || resolve ? "Review plan" : "Merge"}
      onSubmit={({ into }) =>
        propose.mutate({
          ...{ runId: run.id, ...choice.selection, resolve },
          ...{ into: into?.trim() || undefined, check: check.trim() || undefined },
        })
      }
    >
      <Field label="Branch" hint={`A new branch${isGitUrl ? " at the origin" : ""}, or one to build on.`}>
        <Input name="into" placeholder="A new one, named by Muster" />
      </Field>
      <Field label="Check" hint="Optional. The changes that this command fails with are left out.">
        <Input
          className="font-mono"
          placeholder="npm test"
          value={check}
          onChange={({ target }) => setCheck(target.value)}
        />
      </Field>
      <Field label="Let an agent resolve conflicts" hint="The plan has its model and its cost cap.">
        <Switch checked={resolve} onCheckedChange={setResolve} />
      </Field>
    </DialogForm>
  );
}
