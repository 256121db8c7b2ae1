"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { GitCompareArrows } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useId, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { Switch } from "@/app/_ui/switch";
import { ArgsField } from "@/app/_work/args-field";
import { RefPicker } from "@/app/_work/ref-picker";
import { measurementHref } from "./links";
import { ModelFields, readMeasureFields } from "./measure-fields";

interface CompareCommitsProps {
  projectId: string;
  workflow: string | undefined;
}

/** Proposes fresh trials of a workflow at two commits, and opens the plan. */
export function CompareCommitsDialog(props: CompareCommitsProps): ReactNode {
  if (!useHasRole("member")) return null;
  return (
    <Dialog
      title="Compare two commits"
      description="Runs each commit's own workflow on its own files, in turns, until there is a verdict. You approve the plan first."
      trigger={<Button icon={GitCompareArrows}>Compare two commits</Button>}
      className="top-[6dvh] max-h-[88dvh] max-w-lg"
    >
      <CompareCommitsForm {...props} />
    </Dialog>
  );
}

function CompareCommitsForm({ projectId, workflow }: CompareCommitsProps): ReactNode {
  const [trpc, router, listId] = [useTRPC(), useRouter(), useId()];
  const [sides, setSides] = useState<Record<"base" | "head", string | null>>({ base: null, head: null });
  const files = useQuery(trpc.measurements.files.queryOptions({ projectId }));
  const scripts = useQuery(trpc.workflows.list.queryOptions({ projectId }));
  const names = new Set([...(files.data ?? []), ...(scripts.data ?? [])].map(({ name }) => name));
  const propose = useMutation(
    trpc.measurements.compareCommits.mutationOptions({
      meta: { showsOwnError: true, changesNothing: true },
      onSuccess: ({ id }) => router.push(measurementHref(id)),
    }),
  );
  const picker = (side: keyof typeof sides, label: string, hint: string): ReactNode => (
    <Field label={label} hint={hint}>
      <RefPicker
        projectId={projectId}
        value={sides[side]}
        onValueChange={(ref) => setSides({ ...sides, [side]: ref })}
      />
    </Field>
  );
  return (
    <DialogForm
      mutation={{ error: propose.error, isPending: propose.isPending || propose.isSuccess }}
      submitLabel="Review plan"
      onSubmit={(fields) => {
        const { argsText, options, worktree } = readMeasureFields(fields);
        const commits = { base: sides.base ?? "", head: sides.head ?? "" };
        propose.mutate({
          projectId,
          workflow: fields.workflow ?? "",
          ...commits,
          argsText,
          options,
          worktree,
        });
      }}
    >
      <Field label="Workflow" hint="Its name, or its path in the project.">
        <Input name="workflow" required list={listId} autoComplete="off" defaultValue={workflow} />
        <datalist id={listId}>
          {Array.from(names, (name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </Field>
      <div className="grid grid-cols-2 items-start gap-3">
        {picker("base", "Base", "Before the change.")}
        {picker("head", "Head", "With the change.")}
      </div>
      <ModelFields />
      <ArgsField />
      <label className="flex items-center gap-2.5">
        <Switch name="worktree" /> Give each trial a git worktree of its own
      </label>
    </DialogForm>
  );
}
