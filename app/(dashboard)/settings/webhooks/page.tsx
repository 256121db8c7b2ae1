"use client";

import { useQuery } from "@tanstack/react-query";
import { Lock, Plus, Webhook } from "lucide-react";
import type { ReactNode } from "react";
import { useTRPC } from "@/app/_client/trpc";
import { useHasRole } from "@/app/_client/workspace";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { Dialog } from "@/app/_ui/dialog";
import { EmptyState } from "@/app/_ui/empty-state";
import { Section } from "@/app/_ui/page-frame";
import { QueryState } from "@/app/_ui/query-state";
import { AddWebhookForm } from "./_components/add-webhook-form";
import { WebhookCard } from "./_components/webhook-card";

const REFRESH_MS = 5000;

export default function WebhooksPage(): ReactNode {
  const isAdmin = useHasRole("admin");
  const add = (
    <Dialog
      title="Add a webhook"
      description="Paste the address of a Slack incoming webhook, or of your own program."
      className="top-[6dvh] max-h-[88dvh]"
      trigger={
        <Button variant="primary" icon={Plus}>
          Add webhook
        </Button>
      }
    >
      <AddWebhookForm />
    </Dialog>
  );
  return (
    <Section
      title="Webhooks"
      description="Signed messages when work needs a person, ends or drifts."
      actions={isAdmin && add}
    >
      {isAdmin ? (
        <Webhooks />
      ) : (
        <Card>
          <EmptyState icon={Lock} title="Only admins manage webhooks">
            Ask an admin to add one.
          </EmptyState>
        </Card>
      )}
    </Section>
  );
}

function Webhooks(): ReactNode {
  const query = useQuery(useTRPC().webhooks.list.queryOptions(undefined, { refetchInterval: REFRESH_MS }));
  return (
    <QueryState query={query}>
      {(webhooks) =>
        webhooks.length > 0 ? (
          webhooks.map((webhook) => <WebhookCard key={webhook.id} webhook={webhook} />)
        ) : (
          <Card>
            <EmptyState icon={Webhook} title="No webhooks yet">
              Add one, and your team hears of a waiting approval without watching the Inbox.
            </EmptyState>
          </Card>
        )
      }
    </QueryState>
  );
}
