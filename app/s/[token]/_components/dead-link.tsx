import { Link2Off } from "lucide-react";
import type { ReactNode } from "react";
import { EmptyState } from "@/app/_ui/empty-state";

/** The same for every cause, so that it says nothing of what was shared. */
export function DeadLink(): ReactNode {
  return (
    <main>
      <title>Not found · Muster</title>
      <h1 className="sr-only">Not found</h1>
      <EmptyState icon={Link2Off} title="This link does not work" className="pt-[20dvh]">
        It may have expired or been revoked. Ask whoever sent it for a new one.
      </EmptyState>
    </main>
  );
}
