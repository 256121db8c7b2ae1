import { useMutation } from "@tanstack/react-query";
import { BookMarked, Play } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useKeptText } from "@/app/_client/use-kept-text";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Disclosure } from "@/app/_ui/disclosure";
import { EmptyState } from "@/app/_ui/empty-state";
import { FormError } from "@/app/_ui/form";
import { ArgsField } from "@/app/_work/args-field";
import type { Choices } from "./session-choices";
import type { Saved } from "./use-project-workflows";

interface StartProps {
  sessionId: string | undefined;
  choices: Choices;
  onStarted: (runId: string) => void;
}

export function SavedWorkflows({ saved, ...start }: StartProps & { saved: Saved[] }): ReactNode {
  const canStart = useHasRole("member");
  const { access, requireSecondApprover } = useProject().settings;
  if (saved.length === 0) {
    return (
      <EmptyState icon={BookMarked} title="No saved workflows">
        Ask the agent to save a workflow that you want to run again.
      </EmptyState>
    );
  }
  return (
    <>
      <p className="border-b px-4 py-3 text-fg-muted">
        {requireSecondApprover ? "Each waits for a teammate's approval" : "Each starts at once"}, with the
        project&apos;s {access} access, and reports to its session.
      </p>
      <ul className="divide-y border-b">
        {saved.map((workflow) => (
          <li key={workflow.name} aria-label={workflow.name} className="space-y-1.5 px-4 py-3 wrap-anywhere">
            <p className="flex items-center justify-between gap-2 font-medium">
              {workflow.name}
              <Badge className="capitalize">{workflow.origin}</Badge>
            </p>
            <p className={workflow.error === null ? "text-fg-muted" : "text-danger"}>
              {workflow.error ?? workflow.description}
            </p>
            {canStart && workflow.error === null && <StartControls workflow={workflow} {...start} />}
          </li>
        ))}
      </ul>
    </>
  );
}

function StartControls({
  workflow,
  sessionId,
  choices,
  onStarted,
}: StartProps & { workflow: Saved }): ReactNode {
  const { id: projectId, slug } = useProject();
  const router = useRouter();
  const [argsText, setArgsText] = useKeptText(`args:${projectId}:${workflow.name}`);
  const start = useMutation(
    useTRPC().sessions.startWorkflow.mutationOptions({
      meta: { showsOwnError: true },
      onSuccess(started) {
        if (started.sessionId === sessionId) onStarted(started.runId);
        else router.push(`/p/${slug}/sessions/${started.sessionId}`);
      },
    }),
  );
  const { name, argsHint } = workflow;
  const { model, access, runtime } = choices;
  const here = sessionId === undefined ? { projectId, model, access, runtime } : { sessionId };
  const isBusy = start.isPending || start.isSuccess;
  return (
    <>
      <Disclosure summary={argsText.trim() ? "Args (set)" : "Args"} defaultOpen={Boolean(argsHint)}>
        <ArgsField isLabelHidden hint={argsHint} value={argsText} onChange={setArgsText} />
      </Disclosure>
      <FormError error={start.error} />
      <div className="flex flex-wrap gap-2">
        <Button
          size="sm"
          icon={Play}
          disabled={isBusy}
          onClick={() => start.mutate({ to: here, name, argsText })}
        >
          Run here
        </Button>
        {sessionId !== undefined && (
          <Button
            size="sm"
            variant="ghost"
            disabled={isBusy}
            onClick={() => start.mutate({ to: { projectId, model, runtime }, name, argsText })}
          >
            Run in a new session
          </Button>
        )}
      </div>
    </>
  );
}
