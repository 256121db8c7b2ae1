import { useMutation } from "@tanstack/react-query";
import { Check, Clock, Send, X } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { useTRPC } from "@/app/_client/trpc";
import { useWorkspace } from "@/app/_client/workspace";
import { Badge } from "@/app/_ui/badge";
import { Button } from "@/app/_ui/button";
import { Card } from "@/app/_ui/card";
import { ConfirmDialog } from "@/app/_ui/confirm-dialog";
import { RelativeTime } from "@/app/_ui/relative-time";
import { Table, Td, Th, Tr } from "@/app/_ui/table";
import { count } from "@/server/core/text/text";
import type { DeliveryView, WebhookView } from "@/server/core/webhook-view";
import { RenameWebhook } from "./rename-webhook";

const LOOKS = {
  delivered: { tone: "success", icon: Check, children: "Delivered" },
  pending: { tone: "warning", icon: Clock, children: "Pending" },
  failed: { tone: "danger", icon: X, children: "Failed" },
} as const;

export function WebhookCard({ webhook }: { webhook: WebhookView }): ReactNode {
  const { id, name, origin, topics, deliveries } = webhook;
  const project = useWorkspace().projects.find((candidate) => candidate.id === webhook.projectId);
  const { webhooks } = useTRPC();
  const remove = useMutation(webhooks.remove.mutationOptions());
  const test = useMutation(
    webhooks.test.mutationOptions({
      onSuccess({ status, answer }) {
        if (status === "delivered") toast.success("The test was delivered.");
        else toast.error(`The test failed: ${answer ?? ""}.`);
      },
    }),
  );
  return (
    <Card>
      <div className="flex flex-wrap items-center gap-2 px-4 py-3">
        <div className="min-w-0 flex-1 basis-56 wrap-anywhere">
          <h3 className="font-medium">{name}</h3>
          <p className="text-fg-muted">
            {origin} · {project?.name ?? "Every project"}: {topics.join(", ")}
          </p>
        </div>
        <Button size="sm" icon={Send} pending={test.isPending} onClick={() => test.mutate({ id })}>
          Send a test
        </Button>
        <RenameWebhook webhook={webhook} />
        <ConfirmDialog
          title={`Remove the webhook "${name}"?`}
          description="Messages that still wait for a retry are not sent."
          confirmLabel="Remove webhook"
          trigger={<Button size="sm">Remove</Button>}
          onConfirm={() => remove.mutateAsync({ id })}
        />
      </div>
      <div className="rounded-b-lg border-t">
        {deliveries.length > 0 ? (
          <Deliveries name={name} deliveries={deliveries} />
        ) : (
          <p className="px-4 py-3 text-fg-subtle">Nothing has been sent yet.</p>
        )}
      </div>
    </Card>
  );
}

function Deliveries({ name, deliveries }: { name: string; deliveries: DeliveryView[] }): ReactNode {
  const head = (
    <>
      <Th>Recent deliveries</Th>
      <Th>Status</Th>
      <Th numeric className="max-sm:hidden">
        When
      </Th>
    </>
  );
  return (
    <Table label={`Recent deliveries to ${name}`} head={head}>
      {deliveries.map(({ id, type, headline, status, tries, answer, retryAt, createdAt }) => (
        <Tr key={id}>
          <Td className="wrap-anywhere">
            <p>{headline}</p>
            <p className="font-mono text-xs text-fg-subtle">{type}</p>
          </Td>
          <Td>
            <Badge {...LOOKS[status]} />
            <p className="text-xs text-fg-subtle">
              {answer ?? "Waits for a worker"}
              {tries > 1 && `, after ${count(tries, "try", "tries")}`}
              {retryAt && (
                <>
                  . Retry due <RelativeTime time={retryAt} />
                </>
              )}
            </p>
          </Td>
          <Td numeric className="text-fg-muted max-sm:hidden">
            <RelativeTime time={createdAt} />
          </Td>
        </Tr>
      ))}
    </Table>
  );
}
