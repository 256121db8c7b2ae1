import { inBatches } from "@/server/platform/in-batches";
import { callModel } from "@/server/runs/call-model";
import type { AnswerFinder, EarlierAnswer, Finding, ReuseScope, WantedCall } from "./answer-finder";
import type { Ancestor } from "./lineage";
import { LostChanges } from "./lost-changes";
import { redoneKeys } from "./redo";

/** Finds the answers that a run and its lineage gave to identical calls, on the same model and runtime. */
export async function fromRunFinder(scope: ReuseScope, lineage: Ancestor[]): Promise<AnswerFinder> {
  const { db } = scope.platform;
  const runs = await Promise.all(
    lineage.map(async (run, index) => ({
      ...run,
      redone: await redoneKeys(db, lineage.slice(index + 1), run.settings.redo),
    })),
  );

  function findOne(wanted: WantedCall, stored: Map<string, EarlierAnswer>): Finding {
    let whyRan: string | null = null;
    for (const run of runs) {
      const call = stored.get(`${run.id} ${wanted.key}`);
      if (call?.status === "failed") return { whyRan: whyRan ?? "It failed in the earlier run." };
      if (call?.status === "answered" && run.dryRun && call.originCallId === null) {
        whyRan ??= "The earlier run was a dry run.";
      } else if (call?.status === "answered") {
        const difference = differenceOf(scope, wanted, run, call);
        if (difference === null) return { answer: call };
        whyRan ??= difference;
      } else if (call) {
        whyRan ??= "It did not finish in the earlier run.";
      }
      if (run.redone.has(wanted.key)) return { whyRan: whyRan ?? "The earlier run was to ask it again." };
    }
    if (runs.length === 0) return { whyRan: "The earlier run has been erased." };
    return { whyRan: whyRan ?? "The earlier run made no call with this prompt and these options." };
  }

  return async (calls) => {
    const stored = new Map<string, EarlierAnswer>();
    for (const keys of inBatches(calls.map(({ key }) => key))) {
      const rows = await db.agentCall.findMany({
        where: { runId: { in: runs.map(({ id }) => id) }, key: { in: keys } },
        omit: { requestJson: true },
        // A call that failed and was resumed has a row for each try, and the last one counts.
        orderBy: { position: "asc" },
      });
      for (const row of rows) stored.set(`${row.runId} ${row.key}`, row);
    }
    const lost = new LostChanges(scope);
    const findings: Finding[] = [];
    for (const wanted of calls) {
      const finding = findOne(wanted, stored);
      const whyRan = "answer" in finding ? await lost.of(finding.answer) : null;
      findings.push(whyRan === null ? finding : { whyRan });
    }
    return findings;
  };
}

function differenceOf(
  { settings, models }: ReuseScope,
  { request, profile, model }: WantedCall,
  earlier: Ancestor,
  call: EarlierAnswer,
): string | null {
  const { runtime } = earlier.settings;
  if (runtime !== settings.runtime) return `The runtime changed from ${runtime} to ${settings.runtime}.`;
  if (call.model === model) return null;
  // An outside program may report its model by another name, and Resume may have changed the run's model since.
  const profileModel = runtime === "builtin" && profile?.model ? (call.model ?? undefined) : profile?.model;
  const before = callModel(models, earlier.settings, { ...request, phase: call.phase, profileModel });
  if (before.model === model) return null;
  return `The model changed from ${call.model ?? "the default"} to ${model ?? "the default"}.`;
}
