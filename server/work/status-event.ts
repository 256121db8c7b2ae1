import type { WebhookTopic } from "@/server/core/webhook-view";
import { workHref, type WorkStatus } from "@/server/core/work/work-kind";
import type { Tx } from "@/server/platform/database";
import { queueEvent } from "@/server/webhooks/queue-event";
import type { LifeCycle, WorkRow } from "./definition";

const WORDS: Partial<Record<WorkStatus, string>> = {
  "awaiting-approval": "awaits approval",
  declined: "was declined",
  stopped: "was stopped",
};

/** Tells the webhooks that work awaits approval, has paused or has ended. */
export async function queueStatusEvent<Row extends WorkRow>(
  tx: Tx,
  work: LifeCycle<Row>,
  row: Row,
): Promise<void> {
  const details = work.event(row);
  if (!details) return;
  const { id, projectId, workflow, status, reason, proposerName } = row;
  const [topic, name] = classify(status);
  const lead = topic === "approvals" ? `Proposed by ${proposerName}.` : details.summary;
  const partly = work.kind === "merge" ? "left something out" : "ended with failed agents";
  await queueEvent(tx, { topic, projectId }, () => ({
    type: `${work.kind}.${name}`,
    headline: `The ${work.kind} of ${workflow} ${WORDS[status] ?? (status === "partial" ? partly : status)}`,
    detail: [lead, reason].filter(Boolean).join(" ") || null,
    path: workHref(work.kind, id),
    data: { id, workflow, status, reason, proposedBy: proposerName, ...details.data },
  }));
}

function classify(status: WorkStatus): [WebhookTopic, string] {
  if (status === "awaiting-approval") return ["approvals", "approval_needed"];
  return status === "paused" ? ["pauses", "paused"] : ["ends", "ended"];
}
