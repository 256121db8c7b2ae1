"use client";

import { useMutation } from "@tanstack/react-query";
import { Ban, RotateCcw, Send } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useKeptText } from "@/app/_client/use-kept-text";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { Form, FormError } from "@/app/_ui/form";
import { Textarea } from "@/app/_ui/input";
import type { CallSummary } from "@/server/core/runs/run-view";

export function CancelAgent({ call }: { call: CallSummary }): ReactNode {
  const cancel = useMutation(useTRPC().runs.cancelAgent.mutationOptions());
  if (!useHasRole("member")) return null;
  return (
    <ConfirmDialog
      title={`Cancel ${call.label}?`}
      description="The script gets null for this agent. The others go on, and the run ends as partial."
      confirmLabel="Cancel this agent"
      trigger={
        <Button size="sm" icon={Ban} pending={cancel.isSuccess}>
          Cancel agent
        </Button>
      }
      onConfirm={() => cancel.mutateAsync({ callId: call.id })}
    />
  );
}

export function RetryAgent({ call }: { call: CallSummary }): ReactNode {
  const retry = useMutation(useTRPC().runs.retryAgent.mutationOptions());
  if (!useHasRole("member")) return null;
  const effect =
    call.status === "failed"
      ? "The script then goes on from its new answer. Other failed agents stay failed."
      : "What it has said so far is set aside, with any messages to it.";
  return (
    <ConfirmDialog
      title={`Retry ${call.label}?`}
      description={`It starts over from its prompt, and counts against the run's caps. ${effect} A run that is not going is resumed.`}
      confirmLabel="Retry this agent"
      variant="primary"
      trigger={
        <Button size="sm" icon={RotateCcw} pending={retry.isSuccess}>
          Retry
        </Button>
      }
      onConfirm={() => retry.mutateAsync({ callId: call.id })}
    />
  );
}

export function SteerAgent({ callId, refusal }: { callId: string; refusal: string | null }): ReactNode {
  const [text, setText] = useKeptText(`steer:${callId}`);
  const steer = useMutation(
    useTRPC().runs.steerAgent.mutationOptions({
      onSuccess: () => setText(""),
      meta: { showsOwnError: true },
    }),
  );
  if (!useHasRole("member")) return null;
  if (refusal !== null) return <p className="text-xs/5 text-fg-subtle">{refusal}</p>;
  const canSend = text.trim() !== "" && !steer.isPending;
  return (
    <Form className="gap-2" onSubmit={() => canSend && steer.mutate({ callId, text })}>
      <Textarea
        aria-label="Message to the agent"
        placeholder="Tell it what to do differently"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.metaKey || event.ctrlKey))
            event.currentTarget.form?.requestSubmit();
        }}
      />
      <FormError error={steer.error} />
      <div className="flex items-center justify-between gap-2">
        <span className="text-xs/5 text-fg-subtle">It reads this before its next model call.</span>
        <Button type="submit" size="sm" icon={Send} disabled={!text.trim()} pending={steer.isPending}>
          Send
        </Button>
      </div>
    </Form>
  );
}
