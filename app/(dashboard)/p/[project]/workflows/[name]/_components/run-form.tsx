import { useMutation } from "@tanstack/react-query";
import { FlaskConical, Play } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useProject } from "@/app/_client/workspace";
import { IncrementalSwitch } from "@/app/_runs/incremental-switch";
import { Button } from "@/app/_ui/button";
import { Card, CardFooter } from "@/app/_ui/card";
import { ArgsField } from "@/app/_work/args-field";
import type { Draft } from "./use-draft";

/** Runs the text in the editor, saved or not. */
export function RunForm(props: { draft: Draft; path: string | undefined; disabled: boolean }): ReactNode {
  const { draft, path, disabled } = props;
  const projectId = useProject().id;
  const router = useRouter();
  const [incremental, setIncremental] = useState(false);
  const propose = useMutation(
    useTRPC().runs.propose.mutationOptions({
      meta: { changesNothing: true },
      onSuccess: ({ id }) => router.push(`/runs/${id}`),
    }),
  );
  const isBusy = propose.isPending || propose.isSuccess;
  const starter = (dryRun: boolean): { disabled: boolean; pending: boolean; onClick: () => void } => ({
    disabled: disabled || isBusy,
    pending: isBusy && propose.variables.dryRun === dryRun,
    onClick: () =>
      propose.mutate({
        projectId,
        workflow: { script: draft.text, path },
        argsText: draft.argsText,
        incremental,
        dryRun,
      }),
  });
  return (
    <Card>
      <div className="space-y-3 p-4">
        <ArgsField value={draft.argsText} onChange={draft.setArgsText} />
        <IncrementalSwitch checked={incremental} onChange={setIncremental} />
        <p className="text-xs text-fg-subtle">
          Run shows the plan for approval first. A dry run is free.
          {draft.isChanged && " Both use your unsaved text."}
        </p>
      </div>
      <CardFooter>
        <Button icon={FlaskConical} {...starter(true)}>
          Dry run
        </Button>
        <Button variant="primary" icon={Play} {...starter(false)}>
          Run
        </Button>
      </CardFooter>
    </Card>
  );
}
