import { useState } from "react";
import type { Workflow } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-badges";

interface Kept {
  /** The edited text, and the hash of the saved text that the editing began from. */
  edit: { text: string; baseHash: string } | null;
  argsText: string;
}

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
  const [kept, setKept] = useState(() => readKept(key));
  const [source, hash] = [workflow.source ?? "", workflow.hash ?? ""];
  const change = (next: (before: Kept) => Partial<Kept>): void =>
    setKept((before) => writeKept(key, { ...before, ...next(before) }));

  const edit = kept.edit?.text === source ? null : kept.edit;
  const baseHash = edit?.baseHash ?? hash;
  // Once it is saved, an edit must not come back when the file changes again.
  if (kept.edit && !edit) change(() => ({ edit: null }));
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

function readKept(key: string): Kept {
  try {
    return {
      edit: null,
      argsText: "",
      ...(JSON.parse(sessionStorage.getItem(key) ?? "{}") as Partial<Kept>),
    };
  } catch {
    return { edit: null, argsText: "" };
  }
}

function writeKept(key: string, kept: Kept): Kept {
  try {
    sessionStorage.setItem(key, JSON.stringify(kept));
  } catch {
    // With storage full or turned off, the draft still lasts as long as the page.
  }
  return kept;
}
