import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { Dialog } from "@/app/_ui/dialog";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { MAX_WEBHOOK_NAME_LENGTH, type WebhookView } from "@/server/core/webhook-view";

export function RenameWebhook({ webhook }: { webhook: WebhookView }): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <Dialog
      title="Rename webhook"
      open={isOpen}
      onOpenChange={setIsOpen}
      trigger={<Button size="sm">Rename</Button>}
    >
      <RenameForm webhook={webhook} onDone={() => setIsOpen(false)} />
    </Dialog>
  );
}

function RenameForm({ webhook, onDone }: { webhook: WebhookView; onDone: () => void }): ReactNode {
  const rename = useMutation(
    useTRPC().webhooks.rename.mutationOptions({ meta: { showsOwnError: true }, onSuccess: onDone }),
  );
  return (
    <DialogForm
      mutation={rename}
      submitLabel="Rename"
      onSubmit={({ name = "" }) => rename.mutate({ id: webhook.id, name })}
    >
      <Field label="Name">
        <Input name="name" defaultValue={webhook.name} maxLength={MAX_WEBHOOK_NAME_LENGTH} required />
      </Field>
    </DialogForm>
  );
}
