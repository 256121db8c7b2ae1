import { useEffect } from "react";
import { z } from "zod";
import type { Workflow } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";
import { useKept } from "@/app/_client/use-kept";

const keptSchema = z.object({
  /** The edited text, and the hash of the saved text that the editing began from. */
  edit: z.object({ text: z.string(), baseHash: z.string() }).nullable(),
  argsText: z.string(),
});
type Kept = z.infer<typeof keptSchema>;

const BLANK: Kept = { edit: null, argsText: "" };

export interface Draft {
  text: string;
  baseHash: string;
  argsText: string;
  isChanged: boolean;
  /** The file has changed on disk under the edits. */
  isStale: boolean;
  edit: (text: string) => void;
  setArgsText: (text: string) => void;
  discard: () => void;
  /** Takes the saved text with this hash as the one that the edits replace. */
  rebase: (hash: string) => void;
}

/** The editor's unsaved state. The browser's tab keeps it, so that it survives a visit to a run, and a reload. */
export function useDraft(projectId: string, workflow: Workflow): Draft {
  const key = ["workflow-draft", projectId, workflow.origin, workflow.path ?? workflow.name].join(":");
  const [kept, setKept] = useKept(key, keptSchema, BLANK);
  const [source, hash] = [workflow.source ?? "", workflow.hash ?? ""];
  const change = (next: (before: Kept) => Partial<Kept>): void =>
    setKept((before) => ({ ...before, ...next(before) }));

  const edit = kept.edit?.text === source ? null : kept.edit;
  const baseHash = edit?.baseHash ?? hash;
  // Once it is saved, an edit must not come back when the file changes again.
  useEffect(() => {
    if (kept.edit && !edit) change(() => ({ edit: null }));
  });
  return {
    text: edit?.text ?? source,
    baseHash,
    argsText: kept.argsText,
    isChanged: edit !== null,
    isStale: baseHash !== hash,
    edit: (text) => change(() => ({ edit: { text, baseHash } })),
    setArgsText: (argsText) => change(() => ({ argsText })),
    discard: () => change(() => ({ edit: null })),
    rebase: (newHash) => change((before) => ({ edit: before.edit && { ...before.edit, baseHash: newHash } })),
  };
}
