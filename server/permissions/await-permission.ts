import type { Wait } from "@/server/core/agents/agent-outcome";
import { formatDuration } from "@/server/core/text/format";
import { PERMISSION_WAIT } from "@/server/core/agents/runtimes";
import { storableText } from "@/server/core/text/text";
import { workHref } from "@/server/core/work/work-kind";
import type { Rows, Tx } from "@/server/platform/database";
import { newId } from "@/server/platform/ids";
import type { Platform } from "@/server/platform/platform";
import { queueEvent } from "@/server/webhooks/queue-event";

const POLL_MS = 500;
/** A person must be able to read all that they allow. */
const MAX_DETAIL_LENGTH = 20_000;

export interface PermissionQuestion {
  jobId: string;
  /** The label of the agent that asks. */
  agent: string;
  /** The tool, or the kind of access. */
  action: string;
  /** The command, the path or the tool's whole input. */
  detail: string;
}

export interface PermissionAnswer {
  isAllowed: boolean;
  /** A sentence for the agent and for its conversation. */
  reason: string;
}

export function permissionTopic(id: string): string {
  return `permission:${id}`;
}

/** Lists the question in the Inbox until a person answers, the deadline passes or `signal` aborts. */
export async function awaitPermission(
  platform: Platform,
  question: PermissionQuestion,
  { signal, onWait }: { signal: AbortSignal; onWait: (wait: Wait) => void },
): Promise<PermissionAnswer> {
  if (question.detail.length > MAX_DETAIL_LENGTH)
    return { isAllowed: false, reason: "Denied, because the request is too long for a person to review." };
  const { db, env, signals } = platform;
  const { id, deadline, action } = await storeRequest(platform, question);
  onWait({ reason: `${PERMISSION_WAIT} ${action}`, until: deadline });

  const pending = { id, status: "pending" };
  while (!signal.aborted && Date.now() < deadline.getTime()) {
    if ((await db.permissionRequest.count({ where: pending })) === 0) break;
    await signals.wait(permissionTopic(id), POLL_MS, signal);
  }
  await db.permissionRequest.updateMany({ where: pending, data: { status: "expired" } });
  // The audit log keeps who decided what, so the row has done its work.
  const { status, deciderName } = await db.permissionRequest.delete({ where: { id } });
  if (deciderName === null) {
    const reason = `Denied, because nobody answered within ${formatDuration(env.permissionMs)}.`;
    return { isAllowed: false, reason };
  }
  const isAllowed = status === "allowed";
  return { isAllowed, reason: `${isAllowed ? "Allowed" : "Denied"} by ${deciderName}.` };
}

async function storeRequest({ db, env }: Platform, { jobId, agent, action, detail }: PermissionQuestion) {
  const job = await db.job.findUnique({ where: { id: jobId } });
  const epoch = job?.epoch ?? 0;
  await db.permissionRequest.deleteMany({ where: { jobId, epoch: { lt: epoch } } });
  return db.$transaction(async (tx) => {
    const request = await tx.permissionRequest.create({
      data: {
        id: newId("permission"),
        jobId,
        epoch,
        agent: storableText(agent, 200),
        action: storableText(action, 200),
        detail: storableText(detail, MAX_DETAIL_LENGTH),
        status: "pending",
        deadline: new Date(Date.now() + env.permissionMs),
      },
    });
    await queuePermissionEvent(tx, request);
    return request;
  });
}

/** The command itself stays in the dashboard, since it may hold a secret. A chat's request has its person there. */
async function queuePermissionEvent(tx: Tx, request: Rows.PermissionRequest): Promise<void> {
  const { jobId: id, agent, action } = request;
  const run = await tx.run.findUnique({ where: { id }, select: { projectId: true, workflow: true } });
  if (!run) return;
  await queueEvent(tx, { topic: "approvals", projectId: run.projectId }, () => ({
    type: "run.permission_needed",
    headline: `An agent of ${run.workflow} asks for permission`,
    detail: `${agent} wants to use ${action}. Without an answer it is denied.`,
    path: workHref("run", id),
    data: { id, workflow: run.workflow, agent, action, deadline: request.deadline.toISOString() },
  }));
}
