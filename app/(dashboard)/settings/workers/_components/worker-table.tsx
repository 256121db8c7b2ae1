import { CircleAlert, CircleCheck, CircleOff, Hourglass, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import type { ApiOutputs } from "@/app/_client/trpc";
import { Badge } from "@/app/_ui/badge";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Table, Td, Th, Tr } from "@/app/_ui/table";

const LOOKS = {
  healthy: { label: "Healthy", tone: "success", icon: CircleCheck },
  unreachable: { label: "Unreachable", tone: "warning", icon: Unplug },
  draining: { label: "Draining", tone: "info", icon: Hourglass },
  lost: { label: "Lost", tone: "danger", icon: CircleAlert },
  left: { label: "Left", tone: "neutral", icon: CircleOff },
} as const;

export function WorkerTable({ workers }: Pick<ApiOutputs["workers"]["fleet"], "workers">): ReactNode {
  const head = (
    <>
      <Th>Host</Th>
      <Th>Status</Th>
      <Th numeric>Jobs</Th>
      <Th numeric className="max-sm:hidden">
        Memory
      </Th>
      <Th className="max-sm:hidden">Started</Th>
      <Th className="max-sm:hidden">Last seen</Th>
    </>
  );
  return (
    <Table label="Workers" head={head}>
      {workers.map(({ id, host, status, problem, inngestUrl, jobs, memoryBytes, startedAt, seenAt }) => {
        const { label, tone, icon } = LOOKS[status];
        const isGone = status === "lost" || status === "left";
        return (
          <Tr key={id}>
            <Td className="wrap-anywhere">
              <p className="font-medium">{host}</p>
              <p className="font-mono text-xs text-fg-subtle">{inngestUrl ?? id}</p>
              {problem !== null && <p className="max-w-sm text-xs text-warning">{problem}</p>}
            </Td>
            <Td>
              <Badge tone={tone} icon={icon}>
                {label}
              </Badge>
            </Td>
            <Td numeric>{isGone ? "–" : jobs}</Td>
            <Td numeric className="text-fg-muted max-sm:hidden">
              {isGone ? "–" : `${Math.round(memoryBytes / 2 ** 20)} MB`}
            </Td>
            <Td className="text-fg-muted max-sm:hidden">
              <RelativeTime time={startedAt} />
            </Td>
            <Td className="text-fg-muted max-sm:hidden">
              <RelativeTime time={seenAt} />
            </Td>
          </Tr>
        );
      })}
    </Table>
  );
}
