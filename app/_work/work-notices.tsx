import { ServerOff, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { Callout } from "@/app/_ui/callout";

/** Why the page or the work stands still: the server does not answer, or no worker does. */
export function OutageNotice(props: { isStale: boolean; missingWorker: string | null }): ReactNode {
  if (props.isStale) {
    return (
      <Callout tone="warning" icon={WifiOff}>
        Muster&apos;s server is not answering, so this may be out of date. Reconnecting…
      </Callout>
    );
  }
  if (!props.missingWorker) return null;
  return (
    <Callout tone="warning" icon={ServerOff}>
      {props.missingWorker}
    </Callout>
  );
}

export function Warnings({ warnings }: { warnings: readonly string[] }): ReactNode {
  if (warnings.length === 0) return null;
  return (
    <Callout tone="warning">
      <ul className="space-y-1">
        {warnings.map((warning, position) => (
          <li key={position}>{warning}</li>
        ))}
      </ul>
    </Callout>
  );
}
