import { useMutation, useQuery } from "@tanstack/react-query";
import { CalendarPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { MeasureFields, ModelFields, readMeasureFields } from "@/app/_measurements/measure-fields";
import { IncrementalSwitch } from "@/app/_runs/incremental-switch";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { QueryState } from "@/app/_ui/query-state";
import { Select } from "@/app/_ui/select";
import { Switch } from "@/app/_ui/switch";
import { ArgsField } from "@/app/_work/args-field";
import { CostCapField, readCostCap } from "@/app/_work/cap-fields";
import type { WorkflowFile } from "@/server/core/measurements/measurement-view";
import { TimingFields } from "./timing-fields";

interface ScheduleButtonProps {
  projectId: string;
  /** Left out, the dialog offers the project's workflows. */
  workflow?: string;
  variant?: "primary";
}

export function ScheduleButton({ projectId, workflow, variant }: ScheduleButtonProps): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  if (!useHasRole("member")) return null;
  return (
    <Dialog
      title={workflow ? `Schedule ${workflow}` : "New schedule"}
      description="This approves the workflow as it is now, to run unwatched. Whatever it posts, sends or changes, it does every time."
      className="top-[4dvh] max-h-[92dvh] max-w-lg"
      open={isOpen}
      onOpenChange={setIsOpen}
      trigger={
        <Button variant={variant} icon={CalendarPlus}>
          {workflow ? "Schedule" : "New schedule"}
        </Button>
      }
    >
      <LoadedForm projectId={projectId} workflow={workflow} onAdded={() => setIsOpen(false)} />
    </Dialog>
  );
}

interface Choice {
  name: string;
  path: string;
  /** Tells apart those of one name. */
  place: string;
  hasAgents: boolean;
  isScript: boolean;
}

interface FormProps {
  projectId: string;
  onAdded: () => void;
}

function LoadedForm({ workflow, ...form }: FormProps & { workflow?: string }): ReactNode {
  const trpc = useTRPC();
  const { projectId } = form;
  const saved = useQuery(trpc.workflows.list.queryOptions({ projectId }));
  const files = useQuery(trpc.measurements.files.queryOptions({ projectId }));
  const choicesOf = (scripts: ApiOutputs["workflows"]["list"], markdown: WorkflowFile[]): Choice[] =>
    [
      ...markdown.map((file) => ({
        ...file,
        place: file.path,
        hasAgents: file.kind !== "shell" && file.kind !== "http",
        isScript: false,
      })),
      ...scripts
        .filter(({ path, hiddenBy }) => hiddenBy === null && !markdown.some((file) => file.path === path))
        .map((script) => ({
          ...script,
          place: script.origin === "project" ? script.path : script.origin,
          hasAgents: true,
          isScript: true,
        })),
    ].filter(({ name, error }) => error === null && name === (workflow ?? name));
  return (
    <QueryState query={saved}>
      {(scripts) => (
        <QueryState query={files}>
          {(markdown) => <ScheduleForm {...form} choices={choicesOf(scripts, markdown)} />}
        </QueryState>
      )}
    </QueryState>
  );
}

const KIND_OPTIONS = [
  { value: "measurement", label: "Measure it, and alert when it fails more often" },
  { value: "run", label: "Run it, and alert on new findings or a failure" },
];

function ScheduleForm({ projectId, onAdded, choices }: FormProps & { choices: Choice[] }): ReactNode {
  const { maxCostUsd, requireSecondApprover } = useProject().settings;
  const [index, setIndex] = useState("0");
  const [kind, setKind] = useState("measurement");
  const [incremental, setIncremental] = useState(true);
  const add = useMutation(
    useTRPC().schedules.add.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess({ workflow, description }) {
        toast.success(`${workflow} is scheduled: ${description}.`);
        onAdded();
      },
    }),
  );
  const chosen = choices[Number(index)];
  if (!chosen)
    return (
      <p>A schedule needs a workflow that is saved and loads. Save or mend one on the Workflows page.</p>
    );
  const isRun = chosen.isScript && kind === "run";
  const submit = (fields: Partial<Record<string, string>>): void => {
    const { options, argsText, ...trials } = readMeasureFields(fields);
    add.mutate({
      ...{
        projectId,
        workflow: { name: chosen.path },
        argsText,
        ...(isRun ? { kind: "run", incremental } : trials),
        cron: fields.cron ?? "",
        timezone: fields.timezone,
      },
      followsLatest: fields.followsLatest !== undefined,
      options: { ...options, maxCostUsd: readCostCap(fields) },
    });
  };
  return (
    <DialogForm mutation={add} submitLabel="Add schedule" onSubmit={submit}>
      <Field label="Workflow">
        <Select
          value={index}
          options={choices.map(({ name, place }, at) => ({ value: String(at), label: `${name} (${place})` }))}
          onValueChange={setIndex}
        />
      </Field>
      {chosen.isScript && (
        <Field label="Each time">
          <Select value={kind} options={KIND_OPTIONS} onValueChange={setKind} />
        </Field>
      )}
      <TimingFields />
      {isRun ? (
        <>
          <ModelFields />
          <ArgsField />
          <IncrementalSwitch checked={incremental} onChange={setIncremental} />
        </>
      ) : (
        <MeasureFields hasAgents={chosen.hasAgents} />
      )}
      <CostCapField
        defaultValue={maxCostUsd}
        hint={isRun ? "For each run." : "For all the trials of one firing together."}
      />
      {requireSecondApprover ? (
        <p className="text-fg-muted">
          This project needs a second approver, so a teammate approves its first firing.
        </p>
      ) : (
        <label className="flex items-center gap-2.5">
          <Switch name="followsLatest" /> Follow the latest version, without a new approval
        </label>
      )}
    </DialogForm>
  );
}
