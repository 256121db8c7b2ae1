"use client";

import { useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { CreateTokenForm } from "./_components/create-token-form";
import { TokenTable } from "./_components/token-table";

export default function TokensPage(): ReactNode {
  const tokens = useQuery(useTRPC().tokens.list.queryOptions());
  const create = useHasRole("member") && (
    <Dialog
      title="Create an API token"
      description="It acts in your name, with the role that you give it."
      trigger={
        <Button variant="primary" icon={Plus}>
          Create token
        </Button>
      }
    >
      <CreateTokenForm />
    </Dialog>
  );
  return (
    <Section
      title="API tokens"
      description="For the CLI on another machine, CI jobs and coding agents."
      actions={create}
    >
      <Card>
        <QueryState query={tokens}>
          {(list) =>
            list.length > 0 ? (
              <TokenTable tokens={list} />
            ) : (
              <EmptyState icon={KeyRound} title="No tokens yet">
                {create
                  ? "Create one for each program, so that you can revoke it alone."
                  : "Members and admins can create them."}
              </EmptyState>
            )
          }
        </QueryState>
      </Card>
    </Section>
  );
}
