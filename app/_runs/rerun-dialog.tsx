"use client";

import { Pencil } from "lucide-react";
import type { ReactNode } from "react";
import { z } from "zod";
import type { ApiOutputs } from "@/app/_client/trpc";
import { useKept } from "@/app/_client/use-kept";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { ScriptEditor } from "@/app/_ui/script-editor";
import { Switch } from "@/app/_ui/switch";
import { jsonText } from "@/app/_ui/value-view";
import { ArgsField } from "@/app/_work/args-field";
import { canRerun } from "@/server/core/runs/can-rerun";
import type { RunSummary } from "@/server/core/runs/run-view";
import { useRerun } from "./use-rerun";

interface RerunProps {
  run: RunSummary;
  script: ApiOutputs["runs"]["script"];
}

/** What has been edited. The tab keeps it, so that a closed dialog or a declined plan loses nothing. */
const editsSchema = z.object({ source: z.string(), argsText: z.string(), usesFile: z.boolean() }).partial();
type Edits = z.infer<typeof editsSchema>;

const UNEDITED: Edits = {};

/** Proposes the run again with a mended script or other args, and opens the plan. */
export function RerunDialog(props: RerunProps): ReactNode {
  if (!useHasRole("member") || !canRerun(props.run)) return null;
  return (
    <Dialog
      title="Edit and rerun"
      description="A new run takes this run's answer for every call that stays the same. Its plan comes next: it says what that saves, and lets you change a phase's model."
      trigger={<Button icon={Pencil}>Edit and rerun</Button>}
      className="top-[4dvh] max-h-[92dvh] max-w-3xl"
    >
      <RerunForm {...props} />
    </Dialog>
  );
}

function RerunForm({ run, script }: RerunProps): ReactNode {
  const rerun = useRerun({ showsOwnError: true });
  const [{ source, argsText, usesFile }, update] = useKept(`rerun:${run.id}`, editsSchema, UNEDITED);
  const edit = (change: Edits): void => update((before) => ({ ...before, ...change }));
  const { args } = script;
  const file = script.hasNewerVersion || script.isUnsaved ? script.scriptPath : null;
  const fromFile = file !== null && usesFile ? { scriptPath: file } : null;
  const workflow = fromFile ?? (source === undefined ? undefined : { script: source });
  return (
    <DialogForm
      mutation={{ error: rerun.error, isPending: rerun.isPending || rerun.isSuccess }}
      submitLabel="Review plan"
      onSubmit={() => rerun.mutate({ projectId: run.projectId, from: run.id, workflow, argsText })}
    >
      {file !== null && (
        <Field
          label="Run the file as it is now"
          hint={<span className="wrap-anywhere">{file} differs from the text that ran.</span>}
        >
          <Switch checked={fromFile !== null} onCheckedChange={(checked) => edit({ usesFile: checked })} />
        </Field>
      )}
      {!fromFile && (
        <div className="space-y-1.5">
          <ScriptEditor
            label="Script"
            line={run.error?.line}
            className="h-[40dvh]"
            value={source ?? script.source}
            onChange={(text) => edit({ source: text })}
          />
          {script.scriptPath !== null && (
            <p className="text-xs text-fg-subtle wrap-anywhere">
              Edits here are not saved to {script.scriptPath}.
            </p>
          )}
        </div>
      )}
      <ArgsField
        hint={
          args?.fullLength
            ? "This run's args are too long to show. They are kept unless you type others."
            : null
        }
        value={argsText ?? (args?.fullLength === null ? jsonText(args.value) : "")}
        onChange={(text) => edit({ argsText: text })}
      />
    </DialogForm>
  );
}
