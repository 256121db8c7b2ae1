import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPCClient } from "@/app/_client/trpc";
import { DialogForm } from "@/app/_ui/dialog-form";
import { Field } from "@/app/_ui/field";
import { Input } from "@/app/_ui/input";
import { optionalNumber, type Provider } from "./model-settings";

interface ProviderFormProps {
  /** Left out for a new server. */
  provider?: Provider;
  onDone: () => void;
}

export function ProviderForm({ provider, onDone }: ProviderFormProps): ReactNode {
  const { models } = useTRPCClient();
  const save = useMutation({
    async mutationFn({ name = provider?.name ?? "", url, key, ...fields }: Partial<Record<string, string>>) {
      if (url) await models.saveServer.mutate({ provider: name, url, key: key || undefined });
      else if (key) await models.setKey.mutate({ provider: name, key });
      const ceiling = optionalNumber(fields.ceiling);
      if (ceiling !== (provider?.ceiling ?? null))
        await models.setCeiling.mutate({ provider: name, ceiling });
    },
    onSuccess: onDone,
    meta: { showsOwnError: true },
  });
  const isServer = provider?.isServer ?? true;
  return (
    <DialogForm mutation={save} submitLabel="Save" onSubmit={save.mutate}>
      {!provider && (
        <Field label="Name" hint="Its models are then written as name/model.">
          <Input name="name" placeholder="gateway" autoCapitalize="off" autoComplete="off" required />
        </Field>
      )}
      {isServer && (
        <Field label="Base URL" hint={describeOverride(provider?.urlVariable)}>
          <Input
            name="url"
            type="url"
            defaultValue={provider?.url ?? ""}
            placeholder="http://127.0.0.1:11434/v1"
            disabled={Boolean(provider?.urlVariable)}
            required
          />
        </Field>
      )}
      <Field label="API key" hint={describeOverride(provider?.keyVariable) ?? describeKey(provider)}>
        <Input
          name="key"
          type="password"
          autoComplete="new-password"
          disabled={Boolean(provider?.keyVariable)}
        />
      </Field>
      <Field label="Ceiling" hint="The most calls at once, over all runs and workers.">
        <Input
          name="ceiling"
          type="number"
          min={1}
          defaultValue={provider?.ceiling ?? ""}
          placeholder="No limit"
        />
      </Field>
    </DialogForm>
  );
}

function describeOverride(variable: string | null | undefined): string | undefined {
  return variable ? `Set by ${variable}, which wins over this page.` : undefined;
}

function describeKey(provider: Provider | undefined): string | undefined {
  if (provider?.hasKey) return "A key is saved. Leave this empty to keep it.";
  if (provider?.credentials) return `Optional. A key takes the place of ${provider.credentials}.`;
  return (provider?.isServer ?? true) ? "Optional." : undefined;
}
