import type { Access } from "@/server/core/agents/access";
import type { AgentOutcome, Pause } from "@/server/core/agents/agent-outcome";
import { NO_USAGE } from "@/server/core/agents/usage";
import { formatUsd } from "@/server/core/text/format";
import type { RuntimeName } from "@/server/core/project-settings";
import { RUN_DEFAULTS } from "@/server/core/runs/run-options";
import { turnAccess } from "@/server/core/sessions/turn-access";
import type { Lease } from "@/server/jobs/lease";
import { loadModelCatalog, type ModelCatalog } from "@/server/models/catalog";
import type { Rows } from "@/server/platform/database";
import type { Platform } from "@/server/platform/platform";
import { findProject } from "@/server/projects/project";
import { recentDirectory } from "@/server/projects/project-directory";
import { runModel } from "@/server/runs/call-model";
import { readEntries } from "@/server/sessions/session-store";
import { agentOf, authorsOf } from "@/server/sessions/turn-authors";
import type { AgentJob, NextCall } from "@/worker/agents/agent-job";
import { runAgent } from "@/worker/agents/run-agent";
import type { Slice } from "@/worker/drivers/driver";
import { accountOfSession } from "@/server/spend/spend-account";
import { CapGate } from "@/worker/drivers/shared/cap-gate";
import { callEstimates, Spender } from "@/worker/drivers/shared/spender";
import { recoverProposal, toHistory } from "./history";
import { sessionTools } from "./session-tools";
import { TurnRecorder } from "./turn-recorder";

const { idleTimeoutMs, deadlineMs, maxTurns } = RUN_DEFAULTS;

/** One drive of a session's open turn. It goes on from the stored conversation, wherever that ends. */
export class Turn {
  private readonly stop = new AbortController();
  private readonly handBack = new AbortController();
  private readonly recorder: TurnRecorder;
  private readonly gate: CapGate;
  private spender?: Spender;
  private models?: ModelCatalog;
  private readonly signal: AbortSignal;
  private readonly startedAtMs = Date.now();

  constructor(
    private readonly platform: Platform,
    private readonly lease: Lease,
    private readonly session: Rows.Session,
    private readonly slice: Slice,
  ) {
    this.signal = AbortSignal.any([this.stop.signal, this.handBack.signal, lease.lost, slice.halt]);
    const account = accountOfSession(session, authorsOf(session)[0]);
    this.gate = new CapGate(platform, lease, {
      ...{ projectId: session.projectId, personId: account.personId, parentId: null, dailyPause },
      commit: () => this.recorder.commit(),
    });
    this.recorder = new TurnRecorder(platform, lease, session, account, {
      beforeModelCall: (next) => this.beforeModelCall(next),
      afterModelCall: (costUsd) => this.spender?.afterCall(costUsd),
      promptCostOf: (model, inputTokens) => this.models?.costOf(model, { ...NO_USAGE, inputTokens }) ?? null,
      keepsUnfinished: () => this.stop.signal.aborted || !this.signal.aborted,
      onFault: () => this.handBack.abort(),
    });
  }

  async play(): Promise<AgentOutcome> {
    const { platform, session, recorder } = this;
    this.lease.onWake(async () => {
      const working = await platform.db.session.count({ where: { id: session.id, status: "working" } });
      if (working === 0) this.stop.abort();
    });
    // A worker that crashed may have left a wait on the screen.
    recorder.onWait(null);
    try {
      const models = await loadModelCatalog(platform);
      this.models = models;
      const history = { projectId: session.projectId, workflow: "", source: "chat" } as const;
      this.spender = new Spender(this.gate, callEstimates(platform.db, models, history));
      const outcome = await runAgent(platform, models, await this.describeJob(models), recorder);
      // Some models have nothing to add once their tool call has put a card in the chat.
      const isQuiet = outcome.status === "failed" && outcome.cause === "empty-answer" && recorder.calls > 1;
      return isQuiet ? { status: "answered", answer: "", tries: 1 } : outcome;
    } finally {
      await this.gate.close();
      await recorder.commit();
    }
  }

  private async describeJob(models: ModelCatalog): Promise<AgentJob> {
    const { platform, session, recorder } = this;
    const [project, actor, entries] = await Promise.all([
      findProject(platform.db, session.projectId),
      agentOf(platform.db, session),
      readEntries(platform.db, { sessionId: session.id, isQueued: false }),
    ]);
    const recovered = recoverProposal(entries);
    if (recovered) recorder.onMessage(recovered);
    const runtime = session.runtime as RuntimeName;
    // An outside program keeps its conversations on this disk.
    if (runtime !== "builtin") this.lease.stayOnHost();
    const access = turnAccess(session.access as Access, actor, project.settings);
    const choice = { model: session.model ?? project.settings.model, phaseModels: {}, runtime };
    return {
      runtime,
      model: runtime !== "builtin" && session.model ? session.model : runModel(models, choice).model,
      audience: "person",
      workspace: {
        directory: await recentDirectory(platform, project),
        access,
        grants: project.settings.grants,
        jobId: session.id,
      },
      ...(await sessionTools({ ...platform, actor }, session, access, () => this.checkpoint())),
      history: [...toHistory(entries), ...(recovered ? [recovered] : [])],
      from: session.runtimeRef === null ? undefined : { ref: session.runtimeRef, fork: false },
      prompt: null,
      limits: { idleTimeoutMs, deadlineMs, maxTurns },
      turnsUsed: session.callsInTurn,
      signal: this.signal,
    };
  }

  /** Before anything that costs money or cannot be undone. */
  private async checkpoint(): Promise<void> {
    await this.recorder.commit();
    await this.lease.confirm();
  }

  private async beforeModelCall(next: NextCall): Promise<Pause | null> {
    const { drain, durationMs } = this.slice;
    const hasProgressed = this.recorder.calls > this.session.callsInTurn;
    const isOverdue = hasProgressed && durationMs !== null && Date.now() - this.startedAtMs >= durationMs;
    if (drain.aborted || isOverdue) this.handBack.abort();
    await this.checkpoint();
    return this.spender?.beforeCall(next) ?? null;
  }
}

function dailyPause(capUsd: number): Pause {
  return {
    cause: "daily-cap",
    message: `The project reached its daily cost cap of ${formatUsd(capUsd)}. Try again after midnight UTC, or raise the cap.`,
  };
}
