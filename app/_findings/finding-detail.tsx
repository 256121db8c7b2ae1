import type { ReactNode } from "react";
import { Fact, Facts } from "@/app/_ui/facts";
import { LongText } from "@/app/_ui/long-text";
import { type Finding, placeOf } from "@/server/core/findings/finding";
import { SeverityBadge, StateLabel } from "./finding-badges";

interface FindingDetailProps {
  finding: Finding;
  /** What only the team sees: its code, and what can be done about it. */
  children?: ReactNode;
}

export function FindingDetail({ finding, children }: FindingDetailProps): ReactNode {
  const { title, description, fix, category, other } = finding;
  const facts = category === null ? other : [["Category", category] as const, ...other];
  return (
    <div className="space-y-4">
      <div className="space-y-1.5">
        <div className="flex items-center gap-2">
          <SeverityBadge severity={finding.severity} />
          <StateLabel state={finding.state} />
        </div>
        <h2 className="text-base font-semibold wrap-anywhere">{title}</h2>
        <p className="font-mono text-xs text-fg-muted wrap-anywhere">{placeOf(finding)}</p>
      </div>
      {children}
      {description && <LongText text={description} />}
      {fix && (
        <div>
          <h3 className="font-medium">Fix</h3>
          <LongText text={fix} />
        </div>
      )}
      {facts.length > 0 && (
        <Facts className="grid-cols-[fit-content(40%)_minmax(0,1fr)]! wrap-anywhere">
          {facts.map(([name, text], index) => (
            <Fact key={index} label={name}>
              <LongText text={text} />
            </Fact>
          ))}
        </Facts>
      )}
    </div>
  );
}
