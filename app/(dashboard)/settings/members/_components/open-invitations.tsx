import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ROLE_LABELS } from "@/app/(dashboard)/settings/_components/role-field";
import { useTRPC } from "@/app/_client/trpc";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { RelativeTime } from "@/app/_ui/relative-time";

export function OpenInvitations(): ReactNode {
  const trpc = useTRPC();
  const invitations = useQuery(trpc.team.invitations.queryOptions());
  const revoke = useMutation(trpc.team.revokeInvitation.mutationOptions());
  if (invitations.isPending || invitations.data?.length === 0) return null;
  return (
    <Section title="Open invitations">
      <Card>
        <QueryState query={invitations}>
          {(list) => (
            <ul className="divide-y">
              {list.map(({ id, email, role, expiresAt }) => (
                <li key={id} className="flex items-center gap-3 px-4 py-2.5">
                  <div className="min-w-0 flex-1">
                    <p className="one-line font-medium">{email ?? "Anyone with the link"}</p>
                    <p className="text-fg-subtle">
                      Expires <RelativeTime time={expiresAt} />
                    </p>
                  </div>
                  <Badge>{ROLE_LABELS[role]}</Badge>
                  <Button
                    size="sm"
                    pending={revoke.isPending && revoke.variables.id === id}
                    onClick={() => revoke.mutate({ id })}
                  >
                    Revoke
                  </Button>
                </li>
              ))}
            </ul>
          )}
        </QueryState>
      </Card>
    </Section>
  );
}
