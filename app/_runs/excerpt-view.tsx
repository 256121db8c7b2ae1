import type { ReactNode } from "react";
import { LongText } from "@/app/_ui/long-text";
import { jsonText, ValueView } from "@/app/_ui/value-view";
import type { Json } from "@/server/core/json";
import { count } from "@/server/core/text/text";

const RAW_FOLD_CHARACTERS = 20_000;

interface ExcerptViewProps {
  excerpt: { value: Json; fullLength: number | null };
  /** Shows the exact text or JSON. */
  isRaw?: boolean;
}

/** A value that the server may have cut short, which it then says. */
export function ExcerptView({ excerpt: { value, fullLength }, isRaw }: ExcerptViewProps): ReactNode {
  if (fullLength === null && !isRaw) return <ValueView value={value} />;
  return (
    <div className="space-y-2">
      {fullLength !== null && (
        <p className="text-fg-muted">This is the start of {count(fullLength, "character")}.</p>
      )}
      <LongText text={jsonText(value)} format="code" foldAt={RAW_FOLD_CHARACTERS} />
    </div>
  );
}
