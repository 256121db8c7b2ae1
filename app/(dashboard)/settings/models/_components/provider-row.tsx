import { useMutation } from "@tanstack/react-query";
import { Check, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { Dialog } from "@/app/_ui/dialog";
import { count } from "@/server/core/text/text";
import type { Provider } from "./model-settings";
import { ProviderForm } from "./provider-form";
import { TestResult } from "./test-result";

export function ProviderRow({ provider }: { provider: Provider }): ReactNode {
  const { name, label, problem } = provider;
  const [isEditing, setIsEditing] = useState(false);
  const test = useMutation(useTRPC().models.test.mutationOptions({ meta: { changesNothing: true } }));
  const isReady = problem === null;
  return (
    <li aria-label={label} className="space-y-2.5 px-4 py-2.5">
      <div className="flex flex-wrap items-center gap-2">
        <div className="min-w-0 flex-1 basis-52">
          <p className="flex items-center gap-2 font-medium">
            <span className="one-line">{label}</span>
            {isReady && (
              <Badge tone="success" icon={Check}>
                Ready
              </Badge>
            )}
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

function describeProvider(provider: Provider): string {
  const { isServer, isCloud, url, urlVariable, hasKey, keyVariable, credentials, ceiling } = provider;
  if (provider.problem !== null && isCloud) return "Needs the variables of your cloud account";
  if (provider.problem !== null)
    return isServer && url === null ? "Ollama, vLLM or any other OpenAI-compatible URL" : "Needs an API key";
  return [
    (isServer || isCloud || urlVariable !== null) && url,
    hasKey && (keyVariable === null ? "Key saved" : `Key from ${keyVariable}`),
    credentials !== null && `Signs in with ${credentials}`,
    ceiling !== null && `At most ${count(ceiling, "call")} at once`,
  ]
    .filter(Boolean)
    .join(" · ");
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
