import type { ReactNode } from "react";
import type { SharedContent } from "@/server/core/share-view";
import { SharedComparisonView } from "./shared-comparison";
import type { Selection } from "./shared-details";
import { SharedMeasurementView } from "./shared-measurement";
import { SharedRunView } from "./shared-run";

interface SharedContentProps extends Selection {
  content: SharedContent;
  clockMs: number;
}

/** What a share link shows. Its page and its preview both render this, and it fetches nothing. */
export function SharedContentView({ content, clockMs, ...selection }: SharedContentProps): ReactNode {
  return (
    <div className="flex min-w-0 flex-col gap-5">
      {content.kind === "run" && <SharedRunView run={content} clockMs={clockMs} {...selection} />}
      {content.kind === "measurement" && <SharedMeasurementView measurement={content} {...selection} />}
      {content.kind === "comparison" && <SharedComparisonView comparison={content} />}
    </div>
  );
}
