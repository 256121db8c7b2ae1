import pLimit from "p-limit";
import { errorMessage } from "@/server/core/errors";
import { fromStored } from "@/server/core/stored";
import { knownSecrets } from "@/server/models/known-secrets";
import type { Prisma } from "@/server/platform/database";
import { inBatches } from "@/server/platform/in-batches";
import type {
  AnswerFinder,
  EarlierAnswer,
  Finding,
  ReuseScope,
  WantedCall,
} from "@/server/runs/reuse/answer-finder";
import { Present } from "./present";
import { seenSchema } from "./seen";

const CHECKS_AT_ONCE = 8;
/** Any viewer can ask for a plan, so its estimate leaves out what is still unchecked by then. */
const PLAN_CHECK_MS = 15_000;

const NEVER_ANSWERED = "No earlier run answered a call with this prompt and these options.";

/** Stands for all the answers to one call that rest on the same things, which one check decides together. */
type Candidate = Pick<EarlierAnswer, "key" | "seenJson" | "branch">;

/** Finds, among all the workflow's runs, the latest answers whose agents would see the same today. */
export function incrementalFinder(scope: ReuseScope): AnswerFinder {
  const signal = scope.worker?.signal ?? AbortSignal.timeout(PLAN_CHECK_MS);
  const history = new History(scope);
  const inTurn = pLimit(CHECKS_AT_ONCE);

  return async (calls) => {
    const present = new Present(scope, signal);
    const open = calls.filter((call) => refusalOf(call) === null);
    const findings = new Map<string, Finding>();

    async function objection(call: WantedCall, candidate: Candidate): Promise<string | null> {
      if (candidate.branch !== null) return "It changed files.";
      if (candidate.seenJson === null) return "Its earlier answer has no record of what it saw.";
      try {
        signal.throwIfAborted();
        const conversationId = async (): Promise<string> => (await history.answerOf(candidate))?.id ?? "";
        return await present.objection(call, fromStored(seenSchema, candidate.seenJson), conversationId);
      } catch (error) {
        const secrets = await knownSecrets(scope.platform, scope.models);
        return `What it saw could not be checked. ${secrets.text(errorMessage(error))}`;
      }
    }

    // Most answers are the last run's, so the rest of the history is read only for the others.
    const latest = await history.ofLatestRun(open);
    await inTurn.map(open, async (call) => {
      const answer = latest.get(call.key);
      if (!answer) return;
      const whyRan = await objection(call, answer);
      findings.set(call.key, whyRan === null ? { answer } : { whyRan });
    });
    const missed = open.filter(({ key }) => !("answer" in (findings.get(key) ?? {})));
    const older = await history.candidates(missed);
    await inTurn.map(missed, async (call) => {
      for (const candidate of older.get(call.key) ?? []) {
        if (candidate.seenJson === latest.get(call.key)?.seenJson) continue;
        const whyRan = await objection(call, candidate);
        const answer = whyRan === null ? await history.answerOf(candidate) : null;
        if (answer) return void findings.set(call.key, { answer });
        if (whyRan !== null && !findings.has(call.key)) findings.set(call.key, { whyRan });
      }
    });
    return calls.map((call) => findings.get(call.key) ?? { whyRan: refusalOf(call) ?? NEVER_ANSWERED });
  };
}

function refusalOf({ request, model }: WantedCall): string | null {
  if (request.cache === false) return "The script opts out with cache: false.";
  if (request.worktree !== undefined) return "It works in a named worktree, which starts afresh in each run.";
  return model === null ? "No model is named, so it may be another than before." : null;
}

/** The answers of a workflow's other runs, without dry runs and trials. */
class History {
  private readonly runs: Prisma.RunWhereInput;
  private latestRun?: Promise<{ id: string } | null>;

  constructor(private readonly scope: ReuseScope) {
    const { id, projectId, workflow } = scope.run;
    this.runs = { projectId, workflow, id: { not: id }, dryRun: false, parentId: null, deletedAt: null };
  }

  async ofLatestRun(calls: WantedCall[]): Promise<Map<string, EarlierAnswer>> {
    const { db } = this.scope.platform;
    const run = await (this.latestRun ??= db.run.findFirst({
      where: { ...this.runs, agentsAnswered: { gt: 0 } },
      orderBy: { createdAt: "desc" },
      select: { id: true },
    }));
    const answers = new Map<string, EarlierAnswer>();
    if (!run) return answers;
    for (const keys of inBatches(calls.map(({ key }) => key))) {
      const where = { runId: run.id, key: { in: keys }, status: "answered" };
      for (const row of await db.agentCall.findMany({ where, omit: { requestJson: true } }))
        answers.set(row.key, row);
    }
    return answers;
  }

  /** By key, the latest first. */
  async candidates(calls: WantedCall[]): Promise<Map<string, Candidate[]>> {
    const byKey = new Map(calls.map(({ key }): [string, Candidate[]] => [key, []]));
    for (const keys of inBatches([...byKey.keys()])) {
      const groups = await this.scope.platform.db.agentCall.groupBy({
        by: ["key", "seenJson", "branch"],
        where: { key: { in: keys }, status: "answered", run: this.runs },
        orderBy: { _max: { endedAt: "desc" } },
      });
      for (const group of groups) byKey.get(group.key)?.push(group);
    }
    return byKey;
  }

  answerOf({ key, seenJson, branch }: Candidate): Promise<EarlierAnswer | null> {
    return this.scope.platform.db.agentCall.findFirst({
      where: { key, seenJson, branch, status: "answered", run: this.runs },
      orderBy: { endedAt: "desc" },
      omit: { requestJson: true },
    });
  }
}
