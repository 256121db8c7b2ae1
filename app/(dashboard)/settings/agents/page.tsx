"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole, useWorkflowTool } from "@/app/_client/workspace";
import { InstalledRuntimes } from "@/app/_runtimes/installed-runtimes";
import { Card } from "@/app/_ui/card";
import { Field } from "@/app/_ui/field";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { SkeletonRows } from "@/app/_ui/skeleton";
import { Switch } from "@/app/_ui/switch";
import { McpSnippets } from "./_components/mcp-snippets";

export default function AgentsPage(): ReactNode {
  const trpc = useTRPC();
  const setting = useWorkflowTool();
  const change = useMutation(trpc.sessions.setWorkflowTool.mutationOptions());
  const isAdmin = useHasRole("admin");
  return (
    <>
      <Section title="Sessions" description="Chats with Muster's own agent.">
        <Card>
          <QueryState query={setting} skeleton={<SkeletonRows rows={1} />}>
            {(isOn) => (
              <Field
                layout="row"
                label="Workflow tool"
                hint={`Lets the agent write and propose workflows, from its next turn on. Turning it off hides the Workflows panel and loses no run.${isAdmin ? "" : " Only an admin can change it."}`}
                className="sm:grid-cols-[1fr_auto]"
              >
                <Switch
                  checked={change.isPending ? change.variables.isOn : isOn}
                  disabled={!isAdmin}
                  onCheckedChange={(checked) => change.mutate({ isOn: checked })}
                />
              </Field>
            )}
          </QueryState>
        </Card>
      </Section>
      <InstalledRuntimes />
      <McpSnippets />
    </>
  );
}
