import type { ReactNode } from "react";
import { Code } from "./code-block";

const CODE_SPAN = /(?<!`)(`{1,3})([^`]|[^`].*?[^`])\1(?!`)/;

/** Text with its `code spans` set as code. All else stays as it is, so that a name such as __init__.py does. */
export function InlineCode({ text }: { text: string }): ReactNode {
  // Splitting gives the text before a span, the span's backticks and its code, in turns.
  return text.split(CODE_SPAN).map((part, index) => {
    if (index % 3 === 1) return null;
    return index % 3 === 0 ? part : <Code key={index}>{part}</Code>;
  });
}
