"use client";

import dynamic from "next/dynamic";
import type { ReactNode } from "react";
import { cn } from "./cn";
import type { CodeMirrorProps } from "./code-mirror";
import { SkeletonRows } from "./skeleton";

const CodeMirror = dynamic(() => import("./code-mirror"), { ssr: false, loading: () => <SkeletonRows /> });

/** Edits a script, or shows it when there is no `onChange`. It scrolls within the height that `className` sets. */
export function ScriptEditor({ className, ...props }: CodeMirrorProps & { className?: string }): ReactNode {
  const frame =
    "flex min-w-0 flex-col overflow-hidden rounded-md border bg-surface -outline-offset-1 outline-accent has-[.cm-content:focus-visible]:outline-2";
  return (
    <div className={cn(frame, className)}>
      <CodeMirror {...props} />
    </div>
  );
}
