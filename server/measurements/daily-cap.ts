import { workflowName } from "@/server/definitions/workflows/pin-version";
import type { Tx } from "@/server/platform/database";
import { capWarnings, readReachedDailyCap } from "@/server/spend/daily-cap";
import { readUsualCall } from "@/server/spend/read-spend";
import type { MeasurementDraft } from "./pinned-subject";
import { modelRunsOf } from "./trial-runs";

/** Whether the spent daily cap holds back a trial of a command. Model calls are checked one by one. */
export async function isCommandOverDailyCap(tx: Tx, draft: MeasurementDraft): Promise<boolean> {
  if (draft.markdown?.subject.kind !== "shell") return false;
  return (await readReachedDailyCap(tx, draft.project.id)) !== null && (await mayCommandSpend(tx, draft));
}

export async function mayCommandSpend(tx: Tx, draft: MeasurementDraft): Promise<boolean> {
  return draft.markdown?.subject.kind === "shell" && !(await isKnownToBeFree(tx, draft));
}

/** Whether a spent cap or budget holds back its trials. */
export async function mayTrialsSpend(tx: Tx, draft: MeasurementDraft): Promise<boolean> {
  return modelRunsOf(draft).length > 0 || mayCommandSpend(tx, draft);
}

export async function warnOfCaps(tx: Tx, draft: MeasurementDraft, personId: string): Promise<string[]> {
  const payers = { projectId: draft.project.id, personId };
  return (await mayTrialsSpend(tx, draft)) ? capWarnings(tx, payers, "this will stop at once") : [];
}

/** Only a command can tell what it costs. It counts as free once it has been measured and has never reported a cost. */
async function isKnownToBeFree(tx: Tx, { project, text }: MeasurementDraft): Promise<boolean> {
  const key = { projectId: project.id, workflow: workflowName(text.name) };
  if (await readUsualCall(tx, { ...key, source: "reported" })) return false;
  const where = { task: "completed", runId: { not: null }, measurement: key };
  return (await tx.trial.findFirst({ where, select: { index: true } })) !== null;
}
