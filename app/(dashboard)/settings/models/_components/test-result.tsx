import type { ReactNode } from "react";
import type { ApiOutputs } from "@/app/_client/trpc";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { useSetDefaultModel } from "./default-model-section";

const MAX_LISTED_MODELS = 12;

export function TestResult({ ok, message, warnings, models }: ApiOutputs["models"]["test"]): ReactNode {
  const setDefault = useSetDefaultModel();
  const unlisted = models.length - MAX_LISTED_MODELS;
  return (
    <Callout tone={!ok ? "danger" : warnings.length > 0 ? "warning" : "success"}>
      {message}
      {warnings.map((warning) => (
        <p key={warning} className="mt-1.5">
          {warning}
        </p>
      ))}
      {models.length > 0 && (
        <div className="mt-1.5 flex flex-wrap items-center gap-1.5 text-fg-muted">
          Make one of its models the default:
          {models.slice(0, MAX_LISTED_MODELS).map((model) => (
            <Button key={model} size="sm" className="max-w-full" onClick={() => setDefault(model)}>
              <span className="one-line">{model}</span>
            </Button>
          ))}
          {unlisted > 0 && `and ${unlisted} more`}
        </div>
      )}
    </Callout>
  );
}
