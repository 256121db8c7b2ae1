import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ROLE_LABELS } from "@/app/(dashboard)/settings/_components/role-field";
import { type ApiOutputs, useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Table, Td, Th, Tr } from "@/app/_ui/table";

export function TokenTable({ tokens }: { tokens: ApiOutputs["tokens"]["list"] }): ReactNode {
  const revoke = useMutation(useTRPC().tokens.revoke.mutationOptions());
  const canRevoke = useHasRole("member");
  const head = (
    <>
      <Th>Token</Th>
      <Th>Role</Th>
      <Th className="max-sm:hidden">Acts for</Th>
      <Th className="max-sm:hidden">Created</Th>
      <Th className="max-sm:hidden">Last used</Th>
      <Th>
        <span className="sr-only">Actions</span>
      </Th>
    </>
  );
  return (
    <Table label="API tokens" head={head}>
      {tokens.map(({ id, name, ending, role, holder, createdAt, lastUsedAt }) => (
        <Tr key={id}>
          <Td>
            <p className="font-medium wrap-anywhere">{name}</p>
            <p className="font-mono text-xs text-fg-subtle">muster_…{ending}</p>
          </Td>
          <Td>
            <Badge>{ROLE_LABELS[role]}</Badge>
          </Td>
          <Td className="text-fg-muted max-sm:hidden">{holder}</Td>
          <Td className="text-fg-muted max-sm:hidden">
            <RelativeTime time={createdAt} />
          </Td>
          <Td className="text-fg-muted max-sm:hidden">
            {lastUsedAt ? <RelativeTime time={lastUsedAt} /> : "Never"}
          </Td>
          <Td className="text-right">
            {canRevoke && (
              <ConfirmDialog
                title={`Revoke ${name}?`}
                description="Whatever uses this token loses its access at once."
                confirmLabel="Revoke token"
                trigger={<Button size="sm">Revoke</Button>}
                onConfirm={() => revoke.mutateAsync({ id })}
              />
            )}
          </Td>
        </Tr>
      ))}
    </Table>
  );
}
