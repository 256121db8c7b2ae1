import type { ReactNode } from "react";
import { RowLink, Table, Td, Th, Tr } from "@/app/_ui/table";
import { StatusBadge } from "@/app/_work/status-badge";
import type { MeasurementSummary } from "@/server/core/measurements/measurement-view";
import { isLive } from "@/server/core/runs/run-status";
import { formatUsd } from "@/server/core/text/format";
import { measurementHref } from "./links";
import { Rate } from "./rate";

/** The measurements of all of a project's workflows, in the order in which they run. */
export function LibraryTable(props: {
  members: readonly MeasurementSummary[];
  currentId: string;
}): ReactNode {
  const { members, currentId } = props;
  const working = members.find(({ status }) => isLive(status));
  const head = (
    <>
      <Th>Workflow</Th>
      <Th>Status</Th>
      <Th>Success rate</Th>
      <Th numeric className="max-sm:hidden">
        Spent
      </Th>
    </>
  );
  return (
    <Table label="All workflows" head={head}>
      {members.map((member) => (
        <Tr key={member.id} className={member.id === currentId ? "bg-subtle" : undefined}>
          <Td className="wrap-anywhere">
            <RowLink href={measurementHref(member.id)}>{member.workflow}</RowLink>
            {member.variant && <p className="text-xs text-fg-subtle">{member.variant}</p>}
          </Td>
          <Td>
            {isLive(member.status) && member !== working ? (
              <span className="text-fg-subtle">Waiting</span>
            ) : (
              <StatusBadge status={member.status} />
            )}
          </Td>
          <Td>{member.runs > 0 && <Rate figures={member} />}</Td>
          <Td numeric className="text-fg-muted max-sm:hidden">
            {member.caps.spentUsd > 0 && formatUsd(member.caps.spentUsd)}
          </Td>
        </Tr>
      ))}
    </Table>
  );
}
