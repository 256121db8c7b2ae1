import { useMutation } from "@tanstack/react-query";
import { Check, CircleDashed, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { Dialog } from "@/app/_ui/dialog";
import { count } from "@/server/core/text";
import type { Provider } from "./model-settings";
import { ProviderForm } from "./provider-form";

const MAX_LISTED_MODELS = 8;

export function ProviderRow({ provider }: { provider: Provider }): ReactNode {
  const { name, label, problem } = provider;
  const [isEditing, setIsEditing] = useState(false);
  const test = useMutation(useTRPC().models.test.mutationOptions({ meta: { changesNothing: true } }));
  const isReady = problem === null;
  return (
    <li aria-label={label} className="space-y-2.5 px-4 py-2.5">
      <div className="flex items-center gap-2">
        <div className="min-w-0 flex-1">
          <p className="flex items-center gap-2 font-medium">
            <span className="truncate">{label}</span>
            <Badge tone={isReady ? "success" : "neutral"} icon={isReady ? Check : CircleDashed}>
              {isReady ? "Set up" : "Not set up"}
            </Badge>
          </p>
          <p className="text-fg-subtle wrap-anywhere">{describeProvider(provider)}</p>
        </div>
        {isReady && (
          <Button size="sm" pending={test.isPending} onClick={() => test.mutate({ provider: name })}>
            Test
          </Button>
        )}
        <Dialog
          title={label}
          description={problem}
          trigger={<Button size="sm">{isReady ? "Edit" : "Set up"}</Button>}
          open={isEditing}
          onOpenChange={setIsEditing}
        >
          <ProviderForm
            provider={provider}
            onDone={() => {
              setIsEditing(false);
              test.reset();
            }}
          />
        </Dialog>
        {hasStoredSettings(provider) && <ForgetProvider provider={provider} onDone={test.reset} />}
      </div>
      {test.data && <TestResult {...test.data} />}
    </li>
  );
}

function hasStoredSettings({ hasKey, keyVariable, isServer, url, urlVariable }: Provider): boolean {
  return (hasKey && keyVariable === null) || (isServer && url !== null && urlVariable === null);
}

function describeProvider({
  name,
  isServer,
  url,
  urlVariable,
  hasKey,
  keyVariable,
  ceiling,
}: Provider): string {
  return [
    `${name}/…`,
    (isServer || urlVariable !== null) && url,
    hasKey && (keyVariable === null ? "key saved" : `key from ${keyVariable}`),
    ceiling !== null && `at most ${count(ceiling, "call")} at once`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function TestResult({ ok, message, models }: ApiOutputs["models"]["test"]): ReactNode {
  const unlisted = models.length - MAX_LISTED_MODELS;
  return (
    <Callout tone={ok ? "success" : "danger"}>
      {message}
      {models.length > 0 && (
        <p className="text-fg-muted">
          It serves {models.slice(0, MAX_LISTED_MODELS).join(", ")}
          {unlisted > 0 && ` and ${unlisted} more`}.
        </p>
      )}
    </Callout>
  );
}

function ForgetProvider({ provider, onDone }: { provider: Provider; onDone: () => void }): ReactNode {
  const remove = useMutation(useTRPC().models.removeProvider.mutationOptions({ onSuccess: onDone }));
  return (
    <ConfirmDialog
      title={`Remove ${provider.label}?`}
      description="Its stored key, address and ceiling are deleted. Runs that need them cannot go on until it is set up again."
      confirmLabel="Remove"
      trigger={<Button variant="ghost" size="sm" icon={Trash2} aria-label={`Remove ${provider.label}`} />}
      onConfirm={() => remove.mutateAsync({ provider: provider.name })}
    />
  );
}
