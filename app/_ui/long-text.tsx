"use client";

import { type ReactNode, useState } from "react";
import { count, truncate } from "@/server/core/text/text";
import { cn } from "./cn";
import { InlineCode } from "./inline-code";
import { Markdown } from "./markdown";

/** Parsing Markdown can take far longer than its length suggests. */
const MAX_MARKDOWN_CHARACTERS = 30_000;

const LOOKS = {
  markdown: "",
  plain: "",
  "inline-code": "",
  code: "rounded-md border bg-subtle px-3 py-2 font-mono text-xs/5",
};

interface LongTextProps {
  text: string;
  format?: keyof typeof LOOKS;
  /** How many characters show before "Show all". */
  foldAt?: number;
}

export function LongText({ text, format = "plain", foldAt = 2000 }: LongTextProps): ReactNode {
  const [isWhole, setIsWhole] = useState(false);
  const shown = isWhole ? text : truncate(text, foldAt);
  return (
    <div className="min-w-0">
      {format === "markdown" && shown.length <= MAX_MARKDOWN_CHARACTERS ? (
        <Markdown text={shown} className="text-[length:inherit] [&_p]:whitespace-pre-line" />
      ) : (
        <div className={cn("whitespace-pre-wrap wrap-anywhere", LOOKS[format])}>
          {format === "inline-code" ? <InlineCode text={shown} /> : shown}
        </div>
      )}
      {text.length > foldAt && (
        <button type="button" className="link mt-1 text-xs" onClick={() => setIsWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show all ${count(text.length, "character")}`}
        </button>
      )}
    </div>
  );
}
