"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { ListPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input, Textarea } from "@/app/_ui/input";
import { Select } from "@/app/_ui/select";
import { Switch } from "@/app/_ui/switch";
import { hasEnded } from "@/server/core/runs/run-status";
import type { RunSummary } from "@/server/core/runs/run-view";

export function SaveCaseDialog({ run }: { run: RunSummary }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const isReal = run.parentId === null && !run.dryRun && run.deletedAt === null && run.startedAt !== null;
  if (!useHasRole("member") || !isReal || !hasEnded(run.status)) return null;
  return (
    <Dialog
      title="Save as a case"
      description="Adds this run's args to a workflow.md, so that later measurements try them too."
      open={isOpen}
      onOpenChange={setIsOpen}
      trigger={
        <Button variant="ghost" icon={ListPlus}>
          Save as case
        </Button>
      }
    >
      <CaseForm run={run} onSaved={() => setIsOpen(false)} />
    </Dialog>
  );
}

function CaseForm({ run, onSaved }: { run: RunSummary; onSaved: () => void }): ReactNode {
  const trpc = useTRPC();
  const [workflow, setWorkflow] = useState("");
  const files = useQuery(trpc.measurements.files.queryOptions({ projectId: run.projectId })).data ?? [];
  const save = useMutation(
    trpc.measurements.saveCase.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess({ caseId, path, warnings }) {
        toast.success(`Saved as ${caseId} in ${path}.`, { description: warnings.join(" ") });
        onSaved();
      },
    }),
  );
  const options = [
    { value: "", label: `The one that runs ${run.workflow}, or a new one` },
    ...files.filter(({ kind }) => kind === "script").map(({ path }) => ({ value: path, label: path })),
  ];
  return (
    <DialogForm
      mutation={save}
      submitLabel="Save case"
      onSubmit={(fields) =>
        save.mutate({
          ...{
            id: run.id,
            workflow: workflow || undefined,
            caseId: fields.caseId?.trim() || undefined,
            notes: fields.notes,
          },
          ...{ keepsResult: fields.keepsResult !== undefined, pinsCommit: fields.pinsCommit !== undefined },
        })
      }
    >
      <Field label="workflow.md">
        <Select value={workflow} options={options} onValueChange={setWorkflow} />
      </Field>
      <Field label="Case ID">
        <Input name="caseId" placeholder={run.id.replace("_", "-")} maxLength={100} />
      </Field>
      <Field label="Judge notes" hint="What a good result has. Only the judge reads this.">
        <Textarea name="notes" maxLength={4000} />
      </Field>
      {run.status === "completed" && (
        <label className="flex items-center gap-2.5">
          <Switch name="keepsResult" /> Give the judge this result as a good example
        </label>
      )}
      <label className="flex items-center gap-2.5">
        <Switch name="pinsCommit" defaultChecked /> Run the case at this run&apos;s commit
      </label>
    </DialogForm>
  );
}
