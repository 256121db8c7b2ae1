import { useMutation, useQuery } from "@tanstack/react-query";
import { MessageSquareText, Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Button, ButtonLink } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Logo } from "@/app/_ui/logo";
import { useDefaultModel } from "./session-choices";

const QUESTIONS = [
  "Explain how this project is laid out, and where to start reading.",
  "Which parts of this project have the fewest tests?",
];

const WORKFLOW_REQUESTS = [
  "Run a workflow that reviews every file changed on this branch and lists the bugs it finds.",
  "Run a workflow that checks each page of the docs against the code.",
];

/** What an empty session shows. */
export function Welcome({
  onSuggest,
  needsModel,
}: {
  onSuggest: (text: string) => void;
  needsModel: boolean;
}): ReactNode {
  const { data: isOn } = useQuery(useTRPC().sessions.workflowTool.queryOptions());
  const canWrite = useHasRole("member");
  const Icon = isOn ? Workflow : MessageSquareText;
  return (
    <div className="mx-auto flex min-h-full w-full max-w-3xl flex-col justify-center gap-3 px-4 py-8 sm:px-6">
      <div className="mb-3 flex flex-col items-center gap-3 text-center">
        <Logo className="size-9" />
        <h2 className="text-xl font-semibold tracking-tight wrap-anywhere">
          What should happen in {useProject().name}?
        </h2>
      </div>
      {canWrite && isOn !== undefined && (
        <div className="grid gap-2 @xl:grid-cols-2">
          {(isOn ? WORKFLOW_REQUESTS : QUESTIONS).map((text) => (
            <button
              key={text}
              type="button"
              className="flex gap-2.5 rounded-lg border bg-surface p-3 text-left text-fg-muted shadow-card hover:bg-subtle hover:text-fg"
              onClick={() => onSuggest(text)}
            >
              <Icon className="mt-0.5 size-4 shrink-0 text-fg-subtle" />
              {text}
            </button>
          ))}
        </div>
      )}
      {isOn === false && <WorkflowToolOffer />}
      {useDefaultModel() === null && needsModel && (
        <Callout
          tone="warning"
          title="No default model is set"
          action={
            <ButtonLink size="sm" href="/settings/models">
              Set up a model
            </ButtonLink>
          }
        >
          The agent needs a model before it can answer.
        </Callout>
      )}
    </div>
  );
}

function WorkflowToolOffer(): ReactNode {
  const turnOn = useMutation(useTRPC().sessions.setWorkflowTool.mutationOptions());
  const isAdmin = useHasRole("admin");
  const action = isAdmin && (
    <Button
      size="sm"
      variant="primary"
      pending={turnOn.isPending}
      onClick={() => turnOn.mutate({ isOn: true })}
    >
      Turn it on
    </Button>
  );
  return (
    <Callout tone="accent" icon={Workflow} title="The Workflow tool is off" action={action}>
      With it, the agent can split a large task among many agents. Nothing runs until you approve the plan.
      {!isAdmin && " An admin can turn it on in Settings."}
    </Callout>
  );
}
