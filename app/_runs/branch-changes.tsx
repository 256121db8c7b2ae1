"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { CodeBlock } from "@/app/_ui/code-block";
import { DiffView } from "@/app/_ui/diff-view";
import { QueryState } from "@/app/_ui/query-state";
import { count } from "@/server/core/text/text";

/** The branch that keeps an isolated agent's work, and its diff from the run's base commit. */
export function BranchChanges({ callId, branch }: { callId: string; branch: string }): ReactNode {
  const diff = useQuery(useTRPC().runs.agentDiff.queryOptions({ callId }));
  return (
    <>
      <CodeBlock text={branch} />
      <QueryState query={diff}>{(changes) => <BranchDiffView diff={changes} />}</QueryState>
    </>
  );
}

interface BranchDiff {
  files: { added: number | null; removed: number | null }[];
  patch: string;
  isTruncated: boolean;
}

export function BranchDiffView({ diff: { files, patch, isTruncated } }: { diff: BranchDiff }): ReactNode {
  return (
    <>
      <p className="text-fg-muted">
        {count(files.length, "file")} changed,{" "}
        <span className="text-success">+{files.reduce((sum, file) => sum + (file.added ?? 0), 0)}</span>{" "}
        <span className="text-danger">−{files.reduce((sum, file) => sum + (file.removed ?? 0), 0)}</span>
        {isTruncated && ". Only the start of the diff is shown; the branch has all of it."}
      </p>
      <DiffView patch={patch} className="max-h-120" />
    </>
  );
}
