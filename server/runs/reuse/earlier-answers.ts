import type { AgentRequest } from "@/server/core/runs/script-protocol";
import { type AgentProfile, findProfile } from "@/server/definitions/workflows/profiles";
import { inBatches } from "@/server/platform/in-batches";
import { personalDirectory } from "@/server/projects/project-directory";
import { callModel } from "@/server/runs/call-model";
import { type AnswerFinder, type Finding, originOf, type ReuseScope, type WantedCall } from "./answer-finder";
import { fromRunFinder } from "./from-run";
import { incrementalFinder } from "./incremental/incremental-finder";
import { readLineage } from "./lineage";
import { redoneKeys } from "./redo";

/** An `agent()` that has no outcome in its own run yet. */
export interface OpenCall {
  key: string;
  request: AgentRequest;
  /** The call that it forks. `originCallId` is null unless that call's answer was taken. */
  source?: { key: string; originCallId: string | null };
}

/** Decides which calls take an earlier answer. A run at work and its plan both ask here. */
export class EarlierAnswers {
  private readonly profiles = new Map<string, AgentProfile | null>();
  private readonly changedWorktrees = new Set<string>();
  private opened?: Promise<{ finder: AnswerFinder; redone: Set<string> }>;

  private constructor(private readonly scope: ReuseScope) {}

  /** Null for a run that reuses nothing. */
  static of(scope: ReuseScope): EarlierAnswers | null {
    const { from, incremental } = scope.settings;
    const reuses = scope.run.parentId === null && (from !== undefined || incremental === true);
    return reuses ? new EarlierAnswers(scope) : null;
  }

  /** A finding for each call, in the same order. */
  async find(calls: OpenCall[]): Promise<Finding[]> {
    const { finder, redone } = await (this.opened ??= this.open());
    const refusals = calls.map((call) => this.refusalOf(call, redone));
    const wanted: WantedCall[] = [];
    for (const [index, call] of calls.entries()) if (!refusals[index]) wanted.push(await this.resolve(call));
    const found = (await finder(wanted)).values();
    const findings = refusals.map((refusal) => refusal ?? (found.next().value as Finding));
    const checked = await this.withTrueForks(calls, findings);
    return this.scope.worker ? checked : this.withWholeWorktrees(calls, checked);
  }

  /** A run compares a named worktree's files before each step. A plan expects them to differ once one is asked again. */
  private withWholeWorktrees(calls: OpenCall[], findings: Finding[]): Finding[] {
    const checked = findings.map((finding, index) => {
      const name = calls[index]?.request.worktree;
      const isChanged = name !== undefined && this.changedWorktrees.has(name);
      return isChanged ? { whyRan: `An earlier step in the worktree ${name} is asked again.` } : finding;
    });
    for (const [index, { request }] of calls.entries())
      if (request.worktree !== undefined && "whyRan" in (checked[index] ?? {}))
        this.changedWorktrees.add(request.worktree);
    return checked;
  }

  private async open(): Promise<{ finder: AnswerFinder; redone: Set<string> }> {
    const { platform, settings } = this.scope;
    const lineage = await readLineage(platform.db, settings.from);
    return {
      finder: settings.incremental ? incrementalFinder(this.scope) : await fromRunFinder(this.scope, lineage),
      redone: await redoneKeys(platform.db, lineage, settings.redo),
    };
  }

  private refusalOf({ key, request, source }: OpenCall, redone: Set<string>): Finding | null {
    const isNamed = this.scope.settings.redo?.some(
      (name) => name === request.label || name === request.phase,
    );
    if (isNamed || redone.has(key)) return { whyRan: "It was chosen to be asked again." };
    return source?.originCallId === null ? { whyRan: "The agent that it forks was asked again." } : null;
  }

  private async resolve({ key, request, source }: OpenCall): Promise<WantedCall> {
    const { platform, directory, definitions = directory, models, settings } = this.scope;
    const name = request.profile;
    if (name !== undefined && !this.profiles.has(name))
      this.profiles.set(name, await findProfile(definitions, personalDirectory(platform), name));
    const profile = name === undefined ? null : (this.profiles.get(name) ?? null);
    const { model } = callModel(models, settings, { ...request, profileModel: profile?.model });
    return { key, request, profile, model, sourceId: source?.originCallId ?? undefined };
  }

  /** A fork's answer holds only if it went on from the very conversation that its source has now. */
  private async withTrueForks(calls: OpenCall[], findings: Finding[]): Promise<Finding[]> {
    const origins = new Map<string, string>();
    const runIds = new Set(findings.flatMap((finding) => ("answer" in finding ? finding.answer.runId : [])));
    for (const keys of inBatches([...new Set(calls.flatMap(({ source }) => source?.key ?? []))])) {
      const sources = await this.scope.platform.db.agentCall.findMany({
        where: { runId: { in: [...runIds] }, key: { in: keys }, status: "answered" },
        select: { id: true, runId: true, key: true, originCallId: true },
      });
      for (const source of sources) origins.set(`${source.runId} ${source.key}`, originOf(source));
    }
    return findings.map((finding, index) => {
      const source = calls[index]?.source;
      if (!source || !("answer" in finding)) return finding;
      const isTrue = origins.get(`${finding.answer.runId} ${source.key}`) === source.originCallId;
      return isTrue ? finding : { whyRan: "The agent that it forks has another answer now." };
    });
  }
}
