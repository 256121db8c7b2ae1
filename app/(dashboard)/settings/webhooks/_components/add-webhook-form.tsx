import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { ShownOnce } from "@/app/(dashboard)/settings/_components/shown-once";
import { useTRPC } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { Select } from "@/app/_ui/select";
import { Switch } from "@/app/_ui/switch";
import {
  MAX_WEBHOOK_NAME_LENGTH,
  MAX_WEBHOOK_URL_LENGTH,
  TOPIC_MEANINGS,
  WEBHOOK_TOPICS,
} from "@/server/core/webhook-view";

export function AddWebhookForm(): ReactNode {
  const { projects } = useWorkspace();
  const [projectId, setProjectId] = useState("");
  const add = useMutation(useTRPC().webhooks.add.mutationOptions({ meta: { showsOwnError: true } }));
  if (add.data) {
    return (
      <ShownOnce secret={add.data.secret}>
        Your program checks signatures with this secret. Slack does not need it.
      </ShownOnce>
    );
  }
  const scopes = [
    { value: "", label: "Every project" },
    ...projects.map(({ id, name }) => ({ value: id, label: name })),
  ];
  return (
    <DialogForm
      mutation={add}
      submitLabel="Add webhook"
      onSubmit={({ url = "", name = "", ...switches }) =>
        add.mutate({
          url,
          name: name.trim() || undefined,
          projectId: projectId || undefined,
          topics: WEBHOOK_TOPICS.filter((topic) => topic in switches),
        })
      }
    >
      <Field label="Address" hint="It is stored encrypted, and only its host is shown again.">
        <Input
          name="url"
          type="url"
          placeholder="https://hooks.slack.com/services/…"
          autoComplete="off"
          maxLength={MAX_WEBHOOK_URL_LENGTH}
          required
        />
      </Field>
      <Field label="Name" hint="It tells this webhook from others to the same host.">
        <Input name="name" placeholder="#alerts" autoComplete="off" maxLength={MAX_WEBHOOK_NAME_LENGTH} />
      </Field>
      <Field label="Project">
        <Select value={projectId} options={scopes} onValueChange={setProjectId} />
      </Field>
      <fieldset className="space-y-2">
        <legend className="font-medium">Send a message when</legend>
        {WEBHOOK_TOPICS.map((topic) => (
          <label key={topic} className="flex items-center gap-2.5">
            <Switch name={topic} defaultChecked /> {TOPIC_MEANINGS[topic]}
          </label>
        ))}
      </fieldset>
    </DialogForm>
  );
}
