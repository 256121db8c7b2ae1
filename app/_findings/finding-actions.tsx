import { useMutation } from "@tanstack/react-query";
import { Bot, EyeOff, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { useRunParams } from "@/app/_runs/use-run-params";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Textarea } from "@/app/_ui/input";
import { RelativeTime } from "@/app/_ui/relative-time";
import { type Finding, isOpen, MAX_REASON_LENGTH } from "@/server/core/findings/finding";
import { truncate } from "@/server/core/text/text";

const LABEL_LENGTH = 32;

export function FindingActions({ runId, finding }: { runId: string; finding: Finding }): ReactNode {
  const [, setParams] = useRunParams();
  const [isAsking, setIsAsking] = useState(false);
  const mayDecide = useHasRole("member");
  const reopen = useMutation(useTRPC().findings.reopen.mutationOptions());
  const { agent, dismissal } = finding;
  const target = { id: runId, findingId: finding.id };
  return (
    <>
      {dismissal && (
        <Callout tone="neutral" icon={EyeOff}>
          {dismissal.by} dismissed it <RelativeTime time={dismissal.at} />: {dismissal.reason}
        </Callout>
      )}
      <div className="flex flex-wrap gap-2 empty:hidden">
        {agent && (
          <Button
            size="sm"
            icon={Bot}
            onClick={() =>
              void setParams({ tab: "agents", agent: agent.id, search: null }, { history: "push" })
            }
          >
            Reported by {truncate(agent.label, LABEL_LENGTH)}
          </Button>
        )}
        {mayDecide && isOpen(finding) && (
          <Dialog
            title="Dismiss this finding?"
            description="It stays dismissed in every run of this workflow, and fails no gate."
            trigger={
              <Button size="sm" icon={EyeOff}>
                Dismiss
              </Button>
            }
            open={isAsking}
            onOpenChange={setIsAsking}
          >
            <DismissForm target={target} onDone={() => setIsAsking(false)} />
          </Dialog>
        )}
        {mayDecide && dismissal && (
          <Button size="sm" icon={Undo2} pending={reopen.isPending} onClick={() => reopen.mutate(target)}>
            Reopen
          </Button>
        )}
      </div>
    </>
  );
}

function DismissForm({
  target,
  onDone,
}: {
  target: { id: string; findingId: string };
  onDone: () => void;
}): ReactNode {
  const [reason, setReason] = useState("");
  const dismiss = useMutation(
    useTRPC().findings.dismiss.mutationOptions({ meta: { showsOwnError: true }, onSuccess: onDone }),
  );
  return (
    <DialogForm
      mutation={dismiss}
      submitLabel="Dismiss finding"
      onSubmit={() => dismiss.mutate({ ...target, reason })}
    >
      <Field label="Reason" hint="Your team sees it, and so does a pull request's comment.">
        <Textarea
          required
          maxLength={MAX_REASON_LENGTH}
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
      </Field>
    </DialogForm>
  );
}
