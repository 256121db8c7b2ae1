import type { Json } from "@/server/core/json";
import type { CallStatus } from "@/server/core/runs/run-status";
import { opaqueFromStored } from "@/server/core/stored";
import type { Context } from "@/server/platform/platform";
import { findRun } from "./find-run";
import { callsOfAttempt } from "./read-run";

const PAGE_AGENTS = 100;

export interface ListedAgent {
  id: string;
  label: string;
  phase: string;
  status: CallStatus;
  model: string | null;
  /** Its answer was taken from another run, or kept from an earlier attempt. */
  reused: boolean;
  answer: Json;
  branch: string | null;
  error: string | null;
  /** The run that first gave a taken answer. */
  takenFrom: string | null;
  whyRan: string | null;
  /** Who last sent it a message that it read. Its answer is then not what the prompt alone gives. */
  steeredBy: string | null;
}

export interface AgentPage {
  agents: ListedAgent[];
  total: number;
}

/** The agents of a run's latest attempt with their whole answers, from the `offset`th on, as the script called them. */
export async function listAgents({ db }: Context, input: { id: string; offset: number }): Promise<AgentPage> {
  const run = await findRun(db, input.id, { evenDeleted: true });
  const where = callsOfAttempt(run.id, run.attempt);
  const [total, calls] = await Promise.all([
    db.agentCall.count({ where }),
    db.agentCall.findMany({
      where,
      omit: { requestJson: true, seenJson: true, changesJson: true },
      orderBy: { position: "asc" },
      skip: input.offset,
      take: PAGE_AGENTS,
    }),
  ]);
  const agents = calls.map(({ id, label, phase, model, branch, error, whyRan, ...call }) => ({
    ...{ id, label, phase, status: call.status as CallStatus, model, reused: call.isReused },
    answer: call.answerJson === null ? null : opaqueFromStored(call.answerJson),
    ...{ branch, error, takenFrom: call.originRunId, whyRan, steeredBy: call.steeredByName },
  }));
  return { agents, total };
}
