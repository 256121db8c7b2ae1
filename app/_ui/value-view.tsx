"use client";

import { type ReactNode, useState } from "react";
import type { Json } from "@/server/core/json";
import { LongText } from "./long-text";

const ITEMS_AT_ONCE = 50;
const MAX_DEPTH = 5;
const TEXT_FOLD_CHARACTERS = 20_000;

export function jsonText(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/** A JSON value as a person reads it: text as Markdown, objects as labelled fields, and arrays as lists. */
export function ValueView({ value, depth = 0 }: { value: Json; depth?: number }): ReactNode {
  if (typeof value === "string" && value !== "") {
    // Within an object, a single line is more often a path or a name than prose, and Markdown would mangle it.
    const isProse = depth === 0 || value.includes("\n");
    return (
      <LongText text={value} format={isProse ? "markdown" : "inline-code"} foldAt={TEXT_FOLD_CHARACTERS} />
    );
  }
  if (value === null || typeof value !== "object" || Object.keys(value).length === 0) {
    return <span className="font-mono text-xs/5 text-info">{JSON.stringify(value)}</span>;
  }
  if (depth >= MAX_DEPTH) return <LongText text={jsonText(value)} format="code" />;
  return <Entries value={value} depth={depth + 1} />;
}

function isNested(value: Json): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

function Entries({ value, depth }: { value: Json[] | Record<string, Json>; depth: number }): ReactNode {
  const [limit, setLimit] = useState(ITEMS_AT_ONCE);
  const entries = Object.entries(value);
  const shown = entries.slice(0, limit);
  const hasBlocks = shown.some(([, item]) => isNested(item));
  return (
    <div className="min-w-0">
      {Array.isArray(value) ? (
        <ol
          className={
            hasBlocks
              ? "divide-y rounded-md border *:px-3 *:py-2"
              : "list-disc space-y-0.5 pl-4 marker:text-line-strong"
          }
        >
          {shown.map(([key, item]) => (
            <li key={key}>
              <ValueView value={item} depth={depth} />
            </li>
          ))}
        </ol>
      ) : (
        <dl className="grid grid-cols-[fit-content(35%)_minmax(0,1fr)] gap-x-4 gap-y-1">
          {shown.map(([key, item]) => (
            <div key={key} className={isNested(item) ? "col-span-2 space-y-1 not-last:pb-2" : "contents"}>
              <dt className="text-fg-subtle wrap-anywhere">{key}</dt>
              <dd className={isNested(item) && !Array.isArray(item) ? "border-l pl-3" : undefined}>
                <ValueView value={item} depth={depth} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      {entries.length > limit && (
        <button type="button" className="link mt-2 text-xs" onClick={() => setLimit(limit * 2)}>
          Show more ({(entries.length - limit).toLocaleString("en-US")} left)
        </button>
      )}
    </div>
  );
}
