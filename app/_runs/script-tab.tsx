import { type ReactNode, useMemo } from "react";
import type { ApiOutputs } from "@/app/_client/trpc";
import { ExcerptView } from "./excerpt-view";
import { BaseCommit } from "./plan-facts";
import { CopyButton } from "@/app/_ui/copy-button";
import { Disclosure } from "@/app/_ui/disclosure";
import { ScriptEditor } from "@/app/_ui/script-editor";
import { runtimeLabel } from "@/server/core/agents/runtimes";
import type { ScriptProblem } from "@/server/core/runs/script-protocol";
import { TabCard } from "./tab-card";
import { useRunParams } from "./use-run-params";

export function ScriptTab({
  script,
  error,
}: {
  script: ApiOutputs["runs"]["script"];
  error: ScriptProblem | null;
}): ReactNode {
  const [{ line }] = useRunParams();
  const { message, line: errorLine } = error ?? {};
  const diagnostics = useMemo(
    () => (message && errorLine ? [{ message, line: errorLine }] : undefined),
    [message, errorLine],
  );
  const tools = (
    <>
      <p className="flex-1 one-line pl-1.5 text-fg-muted">
        <span className="font-medium text-fg">{script.scriptPath?.split("/").at(-1) ?? "Script"}</span> ·
        version {script.hash.slice(0, 8)} · {script.access} access
        {script.runtime !== "builtin" && ` · on ${runtimeLabel(script.runtime)}`}
        {script.checkout && (
          <>
            {" "}
            · base commit <BaseCommit checkout={script.checkout} />
          </>
        )}
      </p>
      <CopyButton text={script.source} label="Copy the script" />
    </>
  );
  return (
    <TabCard tools={tools}>
      {script.args && (
        <Disclosure summary="Args" className="max-h-1/2 shrink-0 overflow-y-auto border-b px-3">
          <ExcerptView excerpt={script.args} isRaw />
        </Disclosure>
      )}
      <ScriptEditor
        label="The script's text"
        value={script.source}
        line={line}
        diagnostics={diagnostics}
        className="min-h-0 flex-1 rounded-none border-0"
      />
    </TabCard>
  );
}
