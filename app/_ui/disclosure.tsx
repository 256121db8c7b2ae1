"use client";

import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { cn } from "./cn";

interface DisclosureProps {
  summary: ReactNode;
  defaultOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** A line that folds open. What it holds is not rendered, or fetched, until then. */
export function Disclosure({
  summary,
  defaultOpen = false,
  className,
  children,
}: DisclosureProps): ReactNode {
  const [isOpen, setIsOpen] = useState(defaultOpen);
  return (
    <div className={cn("min-w-0", className)}>
      <button
        type="button"
        aria-expanded={isOpen}
        className="flex min-h-7 w-full items-center gap-1.5 rounded text-left text-fg-muted hover:text-fg"
        onClick={() => setIsOpen(!isOpen)}
      >
        <ChevronRight className={cn("size-3.5 shrink-0 transition-transform", isOpen && "rotate-90")} />
        {summary}
      </button>
      {isOpen && <div className="space-y-2 pt-1 pb-2">{children}</div>}
    </div>
  );
}
