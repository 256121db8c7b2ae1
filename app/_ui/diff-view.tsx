"use client";

import { type ReactNode, useMemo, useState } from "react";
import { count, truncate } from "@/server/core/text/text";
import { Button } from "./button";
import { cn } from "./cn";

const LINES_AT_ONCE = 500;
const MAX_LINE_CHARACTERS = 2000;

const LOOKS = {
  file: "border-y bg-muted py-1 font-medium first:border-t-0",
  note: "bg-subtle text-fg-subtle",
  added: "bg-success-soft",
  removed: "bg-danger-soft",
  same: "",
};

interface DiffLine {
  kind: keyof typeof LOOKS;
  text: string;
  before?: number;
  after?: number;
}

const HEADER = /^(index |={10}|--- |\+\+\+ |$)/;

/** Reads line by line, so that a patch which was cut short still shows as far as it goes. */
function readPatch(patch: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let at: { before: number; after: number } | null = null;
  for (const text of patch.split("\n")) {
    const file = /^(?:diff --git .* "?b\/|Index: )(.*?)"?$/.exec(text);
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (file) {
      at = null;
      lines.push({ kind: "file", text: file[1] ?? text });
    } else if (hunk) {
      at = { before: Number(hunk[1]), after: Number(hunk[2]) };
      lines.push({ kind: "note", text });
    } else if (at && text.startsWith("+")) lines.push({ kind: "added", text, after: at.after++ });
    else if (at && text.startsWith("-")) lines.push({ kind: "removed", text, before: at.before++ });
    else if (at && text.startsWith(" "))
      lines.push({ kind: "same", text, before: at.before++, after: at.after++ });
    else if (!HEADER.test(text)) lines.push({ kind: "note", text });
  }
  return lines;
}

/** A unified diff of one file or many. */
export function DiffView({ patch, className }: { patch: string; className?: string }): ReactNode {
  const lines = useMemo(() => readPatch(patch), [patch]);
  const [shown, setShown] = useState(LINES_AT_ONCE);
  const number = "w-9 shrink-0 pr-2 text-right text-fg-subtle select-none";
  return (
    <div
      role="group"
      aria-label="Changes"
      tabIndex={0}
      className={cn("overflow-y-auto rounded-md border bg-surface font-mono text-xs/5", className)}
    >
      {lines.slice(0, shown).map(({ kind, text, before, after }, index) => (
        <div key={index} className={cn("flex", LOOKS[kind])}>
          {(before ?? after) !== undefined && (
            <>
              <span className={number}>{before}</span>
              <span className={number}>{after}</span>
            </>
          )}
          <span className="min-w-0 px-2 whitespace-pre-wrap wrap-anywhere">
            {truncate(text, MAX_LINE_CHARACTERS)}
          </span>
        </div>
      ))}
      {lines.length > shown && (
        <Button size="sm" className="m-2 font-sans" onClick={() => setShown(shown + LINES_AT_ONCE)}>
          Show more ({count(lines.length - shown, "line")} left)
        </Button>
      )}
    </div>
  );
}
