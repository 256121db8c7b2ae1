import { Download } from "lucide-react";
import type { ReactNode } from "react";
import type { Workflow } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";
import { saveFile } from "@/app/_client/save-file";
import { useHasRole, useProject } from "@/app/_client/workspace";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Callout } from "@/app/_ui/callout";
import { ScriptEditor } from "@/app/_ui/script-editor";
import { CheckSummary } from "./check-summary";
import { RunForm } from "./run-form";
import { SaveButtons, StaleNotice } from "./save-controls";
import { useCheck } from "./use-check";
import type { Draft } from "./use-draft";

const EDITOR_HEIGHT = "h-[max(22rem,calc(100dvh-16rem))] max-lg:h-[55dvh]";

export function ScriptPanel({ workflow, draft }: { workflow: Workflow; draft: Draft }): ReactNode {
  if (workflow.source === null) return <Callout tone="danger">{workflow.error?.message}</Callout>;
  if (workflow.format === "script") return <ScriptWorkbench workflow={workflow} draft={draft} />;
  return <ScriptEditor label="Workflow" language="text" value={workflow.source} className={EDITOR_HEIGHT} />;
}

function ScriptWorkbench({ workflow, draft }: { workflow: Workflow; draft: Draft }): ReactNode {
  const canEdit = useHasRole("member");
  const path = workflow.path ?? undefined;
  const check = useCheck(draft.text, draft.argsText, path);
  const isInvalid = check.isCurrent && Boolean(check.result?.error);
  const shownPath =
    workflow.origin === "example" ? "Ships with Muster" : (path ?? "Known only from its runs");
  return (
    <div className="grid items-start gap-5 lg:grid-cols-[minmax(0,1fr)_19rem]">
      <div className="min-w-0 space-y-2">
        {draft.isStale && workflow.origin === "project" && <StaleNotice workflow={workflow} draft={draft} />}
        {canEdit && <CloneNotice workflow={workflow} draft={draft} />}
        <div className="flex min-h-8 flex-wrap items-center gap-2">
          <span className="min-w-0 font-mono text-xs text-fg-muted wrap-anywhere">{shownPath}</span>
          {draft.isChanged && <Badge tone="warning">Unsaved</Badge>}
          <div className="ml-auto flex gap-2">
            {canEdit && <SaveButtons workflow={workflow} draft={draft} disabled={isInvalid} />}
          </div>
        </div>
        <ScriptEditor
          label="Script"
          value={draft.text}
          onChange={canEdit ? draft.edit : undefined}
          diagnostics={check.diagnostics}
          className={EDITOR_HEIGHT}
        />
      </div>
      <div className="min-w-0 space-y-4 lg:pt-10">
        <CheckSummary {...check} />
        {canEdit && <RunForm draft={draft} path={path} disabled={isInvalid} />}
      </div>
    </div>
  );
}

/** Nobody can see the folder that a project from a git URL is saved in, so the text has to be carried over. */
function CloneNotice({ workflow, draft }: { workflow: Workflow; draft: Draft }): ReactNode {
  if (useProject().gitUrl === null) return null;
  const fileName = workflow.path?.split("/").at(-1) ?? `${workflow.name}.js`;
  const download = (
    <Button size="sm" icon={Download} onClick={() => saveFile(fileName, draft.text)}>
      Download
    </Button>
  );
  return (
    <Callout tone="neutral" action={download}>
      Saving writes to the server&apos;s clone of this project, and pushes nothing. To keep a change, download
      the script and commit it in your own checkout.
    </Callout>
  );
}
