import type { ReactNode } from "react";
import { workflowHref } from "@/app/(dashboard)/p/[project]/workflows/_components/workflow-href";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Sparkline } from "@/app/_ui/sparkline";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { formatUsd } from "@/server/core/text/format";
import { formatRate } from "@/server/core/measurements/measurement-text";
import type { LeaderboardEntry } from "@/server/core/measurements/measurement-view";
import { CategoryBadge } from "./category-bars";
import { IntervalBar, Rate } from "./rate";

interface LeaderboardProps {
  entries: readonly LeaderboardEntry[];
  /** The line under a workflow's name, besides its model. */
  note: (entry: LeaderboardEntry) => ReactNode;
  action?: (entry: LeaderboardEntry) => ReactNode;
}

/** Put it in a Card. */
export function LeaderboardTable(props: LeaderboardProps): ReactNode {
  const head = (
    <>
      <Th className="w-px">#</Th>
      <Th>Workflow</Th>
      <Th className="w-px">Success rate</Th>
      <Th className="w-px max-lg:hidden">Trend</Th>
      <Th numeric className="w-px max-sm:hidden">
        Per success
      </Th>
      <Th className="w-px max-lg:hidden">Top failure</Th>
      <Th numeric className="w-px max-xl:hidden">
        Measured
      </Th>
      {props.action && (
        <Th className="w-px max-sm:hidden">
          <span className="sr-only">Actions</span>
        </Th>
      )}
    </>
  );
  return (
    <Table label="Leaderboard" head={head}>
      {props.entries.map((entry) => (
        <Row key={entry.id} {...props} entry={entry} />
      ))}
    </Table>
  );
}

function Row({ entry, note, action }: LeaderboardProps & { entry: LeaderboardEntry }): ReactNode {
  const { workflow, variant, topFailure } = entry;
  const rates = entry.trend.flatMap(({ successRate }) => successRate ?? []);
  const href = workflowHref(entry.project.slug, { name: workflow }, variant ? { variant } : {});
  return (
    <Tr>
      <Td className="pr-0 text-fg-subtle tabular-nums">{entry.rank}</Td>
      <Td className="h-14 wrap-anywhere">
        <RowLink href={href}>{workflow}</RowLink>
        {variant && <span className="ml-2 text-xs text-fg-muted max-sm:ml-0 max-sm:block">{variant}</span>}
        <div className="sm:line-clamp-1 text-xs text-fg-subtle">{note(entry)}</div>
      </Td>
      <Td>
        <div className="flex items-center gap-3">
          <Rate figures={entry} className="min-w-24 flex-1" />
          <IntervalBar figures={entry} className="mr-2 w-24 max-xl:hidden" />
        </div>
      </Td>
      <Td className="max-lg:hidden">
        <Sparkline label={`Trend: ${rates.map(formatRate).join(", ")}`} shares={rates} />
      </Td>
      <Td numeric className="text-fg-muted max-sm:hidden">
        {formatUsd(entry.costPerSuccessUsd)}
      </Td>
      <Td className="text-fg-subtle max-lg:hidden">
        {topFailure ? <CategoryBadge category={topFailure} /> : "None"}
      </Td>
      <Td numeric className="text-fg-muted max-xl:hidden">
        <RelativeTime time={entry.endedAt ?? entry.createdAt} />
      </Td>
      {action && <Td className="max-sm:hidden [&>*]:relative">{action(entry)}</Td>}
    </Tr>
  );
}
