import { roundUsd } from "@/server/core/agents/usage";
import { ReplayKeys } from "@/server/core/runs/replay-key";
import type { ExpectedReuse } from "@/server/core/runs/savings";
import type { AgentRequest } from "@/server/core/runs/script-protocol";
import type { KnownAnswers } from "@/server/definitions/scripts/preview";
import { formerCostOf, originOf } from "./answer-finder";
import type { EarlierAnswers, OpenCall } from "./earlier-answers";

type PlannedCall = OpenCall & { originCallId: string | null };

/** Feeds a plan's dry run with the answers that the run would take, and counts them. */
export class ReuseEstimate {
  private readonly keys = new ReplayKeys();
  private readonly named = new Map<string, PlannedCall>();
  private readonly answersByPhase = new Map<string, number>();
  private savedUsd: number | null = 0;

  constructor(private readonly earlier: EarlierAnswers) {}

  readonly find: KnownAnswers = async (requests) => {
    const calls = requests.map((request) => this.plan(request));
    return (await this.earlier.find(calls)).map((finding, index) => {
      if (!("answer" in finding)) return null;
      const call = calls[index] as PlannedCall;
      const { answer } = finding;
      const { phase } = call.request;
      const costUsd = formerCostOf(answer);
      call.originCallId = originOf(answer);
      this.answersByPhase.set(phase, (this.answersByPhase.get(phase) ?? 0) + 1);
      this.savedUsd = this.savedUsd === null || costUsd === null ? null : roundUsd(this.savedUsd + costUsd);
      return { answerJson: answer.answerJson ?? "null", order: answer.releaseOrder ?? 0 };
    });
  };

  /** `agents` is all that the dry run called. */
  outOf(agents: number): ExpectedReuse {
    const phases = Array.from(this.answersByPhase, ([title, answers]) => ({ title, answers }));
    const answers = phases.reduce((sum, phase) => sum + phase.answers, 0);
    return { answers, savedUsd: this.savedUsd, asked: agents - answers, phases };
  }

  private plan(request: AgentRequest): PlannedCall {
    const source = request.forkFrom === undefined ? undefined : this.named.get(request.forkFrom);
    const call = { key: this.keys.forAgent(request, source?.key), request, source, originCallId: null };
    if (request.id !== undefined) this.named.set(request.id, call);
    return call;
  }
}
