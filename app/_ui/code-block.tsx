import type { ReactNode } from "react";
import { cn } from "./cn";
import { CopyButton } from "./copy-button";

/** A command, a link or a snippet, ready to copy. */
export function CodeBlock({ text, className }: { text: string; className?: string }): ReactNode {
  return (
    <div className={cn("flex items-start gap-2 rounded-md border bg-subtle p-1 pl-3 text-left", className)}>
      <pre className="min-w-0 flex-1 py-1 text-xs/5 whitespace-pre-wrap text-fg wrap-anywhere">{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}

export function Code({ children }: { children: ReactNode }): ReactNode {
  return <code className="rounded bg-muted px-1 py-0.5 text-xs text-fg">{children}</code>;
}
