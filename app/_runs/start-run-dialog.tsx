"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactElement, ReactNode } from "react";
import { z } from "zod";
import { type ApiInputs, type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useKept } from "@/app/_client/use-kept";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Dialog, DialogActions } from "@/app/_ui/dialog";
import { Disclosure } from "@/app/_ui/disclosure";
import { Field } from "@/app/_ui/field";
import { Form, FormError } from "@/app/_ui/form";
import { Input } from "@/app/_ui/input";
import { QueryState } from "@/app/_ui/query-state";
import { ScriptEditor } from "@/app/_ui/script-editor";
import { TabPanel, Tabs } from "@/app/_ui/tabs";
import { ArgsField } from "@/app/_work/args-field";
import { IncrementalSwitch } from "./incremental-switch";
import { PlaceFields } from "./place-fields";

type Source = ApiInputs["runs"]["propose"]["workflow"];
type Startable = ApiOutputs["runs"]["startable"][number];

interface StartRunProps {
  projectId: string;
  /** Starts this one, and leaves out the picker. */
  workflow?: Source;
}

const SOURCES = [
  { value: "saved", label: "Saved and examples" },
  { value: "file", label: "File" },
  { value: "paste", label: "Paste a script" },
] as const;

/** The tab keeps these, so that a dry run can be followed by the real one. */
const entriesSchema = z.object({
  kind: z.enum(SOURCES.map(({ value }) => value)),
  picked: z.string().optional(),
  scriptPath: z.string(),
  script: z.string(),
  argsText: z.string(),
  incremental: z.boolean().optional(),
  ref: z.string().nullish(),
  inWorktree: z.boolean().optional(),
});
type Entries = z.infer<typeof entriesSchema>;

const BLANK: Entries = { kind: "saved", scriptPath: "", script: "", argsText: "" };

/** Proposes a run, or starts a dry one, and opens its page. */
export function StartRunDialog({ trigger, ...props }: StartRunProps & { trigger: ReactElement }): ReactNode {
  return (
    <Dialog
      title="New run"
      description="Nothing is spent until you approve the plan. A dry run uses placeholder answers and is free."
      trigger={trigger}
      className="top-[6dvh] max-h-[88dvh] max-w-2xl"
    >
      <StartRunForm {...props} />
    </Dialog>
  );
}

function StartRunForm({ projectId, workflow: fixed }: StartRunProps): ReactNode {
  const trpc = useTRPC();
  const router = useRouter();
  const startable = useQuery(trpc.runs.startable.queryOptions({ projectId }));
  const key = `new-run:${projectId}:${fixed ? JSON.stringify(fixed) : ""}`;
  const [{ kind, picked, scriptPath, script, argsText, incremental = false, ref, inWorktree }, update] =
    useKept(key, entriesSchema, BLANK);
  const enter = (change: Partial<Entries>): void => update((before) => ({ ...before, ...change }));
  const propose = useMutation(
    trpc.runs.propose.mutationOptions({
      meta: { showsOwnError: true, changesNothing: true },
      onSuccess: ({ id }) => router.push(`/runs/${id}`),
    }),
  );

  const name = picked ?? startable.data?.find(({ error }) => error === null)?.name;
  const sources: Record<typeof kind, Source | null> = {
    saved: name === undefined ? null : { name },
    file: scriptPath.trim() ? { scriptPath: scriptPath.trim() } : null,
    paste: script.trim() ? { script } : null,
  };
  const workflow = fixed ?? sources[kind];
  const saved =
    workflow && "name" in workflow
      ? startable.data?.find((entry) => entry.name === workflow.name)
      : undefined;
  const isBusy = propose.isPending || propose.isSuccess;
  const buttonState = (dryRun: boolean): { disabled: boolean; pending: boolean } => ({
    disabled: workflow === null || isBusy,
    pending: isBusy && propose.variables.dryRun === dryRun,
  });
  function start(dryRun: boolean): void {
    if (workflow)
      propose.mutate({ projectId, workflow, argsText, incremental, dryRun, options: { ref, inWorktree } });
  }

  return (
    <Form onSubmit={() => start(false)}>
      {!fixed && (
        <Tabs
          label="Where the script is"
          tabs={SOURCES}
          value={kind}
          onValueChange={(value) => enter({ kind: value })}
          className="space-y-3"
        >
          <TabPanel value="saved" tabIndex={-1}>
            <QueryState query={startable}>
              {(workflows) => (
                <SavedChoices
                  workflows={workflows}
                  value={name}
                  onChange={(value) => enter({ picked: value })}
                />
              )}
            </QueryState>
          </TabPanel>
          <TabPanel value="file" tabIndex={-1}>
            <Field
              label="Path"
              hint="From the project's root. Scripts for OpenChamber and Claude Code run as they are."
            >
              <Input
                placeholder="scripts/review.js"
                value={scriptPath}
                onChange={({ target }) => enter({ scriptPath: target.value })}
              />
            </Field>
          </TabPanel>
          <TabPanel value="paste" tabIndex={-1}>
            <ScriptEditor
              label="Script"
              placeholder="export const meta = { name: …, description: … };"
              className="h-64"
              value={script}
              onChange={(value) => enter({ script: value })}
            />
          </TabPanel>
        </Tabs>
      )}
      <ArgsField hint={saved?.argsHint} value={argsText} onChange={(text) => enter({ argsText: text })} />
      <IncrementalSwitch checked={incremental} onChange={(checked) => enter({ incremental: checked })} />
      <Disclosure summary="Commit and worktree" defaultOpen={Boolean(ref) || inWorktree}>
        <div className="grid items-start gap-3 sm:grid-cols-2">
          <PlaceFields projectId={projectId} value={{ ref, inWorktree }} onChange={enter} />
        </div>
      </Disclosure>
      <FormError error={propose.error} />
      <DialogActions>
        <Button icon={FlaskConical} {...buttonState(true)} onClick={() => start(true)}>
          Dry run
        </Button>
        <Button type="submit" variant="primary" {...buttonState(false)}>
          Review plan
        </Button>
      </DialogActions>
    </Form>
  );
}

interface SavedChoicesProps {
  workflows: Startable[];
  value: string | undefined;
  onChange: (name: string) => void;
}

function SavedChoices({ workflows, value, onChange }: SavedChoicesProps): ReactNode {
  return (
    <div
      role="radiogroup"
      aria-label="Workflow"
      className="max-h-[40dvh] divide-y overflow-y-auto rounded-md border"
    >
      {workflows.map(({ name, origin, description, error }) => (
        <label
          key={name}
          className="flex cursor-pointer items-start gap-3 px-3 py-2 hover:bg-subtle has-checked:bg-accent-soft has-disabled:cursor-default"
        >
          <input
            type="radio"
            name="workflow"
            className="mt-1 accent-primary"
            checked={name === value}
            disabled={error !== null}
            onChange={() => onChange(name)}
          />
          <span className="min-w-0 flex-1 wrap-anywhere">
            <span className="font-medium">{name}</span>
            <span className={error === null ? "sm:line-clamp-2 text-fg-muted" : "block text-danger"}>
              {error ?? description}
            </span>
          </span>
          <Badge className="capitalize">{origin}</Badge>
        </label>
      ))}
    </div>
  );
}
