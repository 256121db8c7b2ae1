import type { AskRequest } from "@/server/core/runs/steps";
import { formatDuration } from "@/server/core/text/format";
import { MAX_TIMER_MS } from "@/server/core/time";
import { closeQuestion } from "@/server/runs/steps/answer-question";
import type { DriveState } from "@/worker/drivers/run/drive-state";
import type { AskedStep, StepLedger } from "./step-ledger";

type Asked = AskedStep<AskRequest>;

/** The questions that wait for a person. An answer is a row, since it may come from any process. */
export class OpenQuestions {
  private readonly open = new Map<string, Asked>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private isClosed = false;
  private isReadQueued = false;
  private reading: Promise<void> = Promise.resolve();

  constructor(
    private readonly state: DriveState,
    private readonly ledger: StepLedger,
  ) {}

  get ids(): string[] {
    return [...this.open.keys()];
  }

  async add(asked: Asked): Promise<void> {
    const { step, request } = asked;
    if (step.status === "queued") {
      const dueAt = request.timeoutMs === undefined ? null : new Date(Date.now() + request.timeoutMs);
      this.ledger.update(step, { status: "waiting", startedAt: new Date(), dueAt });
      await this.state.journal.commit();
    }
    this.open.set(step.id, asked);
    // It may have been answered since the drive read it.
    await this.collectAnswers();
  }

  /** Gives the script the answers that have come, and the defaults of the questions whose time is up. */
  collectAnswers(): Promise<void> {
    if (!this.isReadQueued) this.reading = this.reading.then(() => this.read()).catch(this.state.fail);
    this.isReadQueued = true;
    return this.reading;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.reading;
    for (const timer of this.timers.values()) clearTimeout(timer);
  }

  private async read(): Promise<void> {
    this.isReadQueued = false;
    if (this.isClosed || this.open.size === 0) return;
    const { platform, run } = this.state;
    for (const asked of this.open.values()) await this.watchTime(asked);
    const answered = await platform.db.stepCall.findMany({
      where: { runId: run.id, kind: "ask", status: "done", releaseOrder: null },
      orderBy: { endedAt: "asc" },
    });
    const releases = answered.flatMap(({ revision, ...row }) => {
      const asked = this.open.get(row.id);
      this.open.delete(row.id);
      return asked ? this.ledger.release(asked, row) : [];
    });
    await Promise.all(releases);
  }

  private async watchTime({ step, request }: Asked): Promise<void> {
    if (step.dueAt === null || this.timers.has(step.id)) return;
    const leftMs = step.dueAt.getTime() - Date.now();
    if (leftMs > 0) {
      const look = (): void => {
        this.timers.delete(step.id);
        void this.collectAnswers();
      };
      this.timers.set(step.id, setTimeout(look, Math.min(leftMs, MAX_TIMER_MS)));
      return;
    }
    const { default: value = null, timeoutMs = null } = request;
    const taken = request.default === undefined ? "null" : "the default";
    const outcome = `Nobody answered within ${formatDuration(timeoutMs)}, so the script got ${taken}`;
    await this.state.lease.write((tx) => closeQuestion(tx, step, { value, outcome }));
  }
}
