"use client";

import { useQuery } from "@tanstack/react-query";
import { UserPlus } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { InviteForm } from "./_components/invite-form";
import { MemberRow } from "./_components/member-row";
import { OpenInvitations } from "./_components/open-invitations";

export default function MembersPage(): ReactNode {
  const members = useQuery(useTRPC().team.members.queryOptions());
  const isAdmin = useHasRole("admin");
  const invite = (
    <Dialog
      title="Invite someone"
      description="Muster sends no email: you get a link to pass on."
      trigger={
        <Button variant="primary" icon={UserPlus}>
          Invite
        </Button>
      }
    >
      <InviteForm />
    </Dialog>
  );
  return (
    <>
      <Section
        title="Members"
        description="Viewers read, members also run workflows, and admins also change settings."
        actions={isAdmin && invite}
      >
        <Card>
          <QueryState query={members}>
            {(list) => (
              <ul className="divide-y">
                {list.map((member) => (
                  <MemberRow key={member.id} member={member} />
                ))}
              </ul>
            )}
          </QueryState>
        </Card>
      </Section>
      {isAdmin && <OpenInvitations />}
    </>
  );
}
