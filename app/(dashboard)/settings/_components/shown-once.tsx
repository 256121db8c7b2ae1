import type { ReactNode } from "react";
import { CodeBlock } from "@/app/_ui/code-block";
import { DialogActions } from "@/app/_ui/dialog";

/** The end of a dialog that made a secret: its only showing. */
export function ShownOnce({ secret, children }: { secret: string; children: ReactNode }): ReactNode {
  return (
    <div className="space-y-3">
      <CodeBlock text={secret} />
      <p role="status" className="text-fg-muted">
        Copy it now: it is not shown again. {children}
      </p>
      <DialogActions dismiss="Done" />
    </div>
  );
}
