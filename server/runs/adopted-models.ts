/** A workflow's default models, which a person adopted from a model search. */
import { contentHash } from "@/server/core/runs/replay-key";
import type { Script } from "@/server/core/runs/script-protocol";
import type { RunOptions } from "@/server/core/runs/run-options";
import type { Actor } from "@/server/core/team/actor";
import { fromStored } from "@/server/core/stored";
import { type ProvenModels, provenModelsSchema } from "@/server/core/tuning/search-view";
import { workflowName } from "@/server/definitions/workflows/pin-version";
import { loadModelCatalog } from "@/server/models/catalog";
import { pricedModel } from "@/server/models/priced-model";
import type { Platform } from "@/server/platform/platform";
import type { PinnedChild } from "./pinned-script";
import type { RunSettings } from "./run-settings";

/** What default models belong to: a script, or a workflow.md whose task is a prompt. */
export interface TunedSubject {
  name: string;
  hash: string;
}

export function scriptSubject(script: Script, children: PinnedChild[]): TunedSubject {
  const hash = contentHash([script.hash, children.map((child) => child.sourceJson)]);
  return { name: workflowName(script.meta.name), hash };
}

export function provenOf({ provenJson }: { provenJson: string | null }): ProvenModels | null {
  return provenJson === null ? null : fromStored(provenModelsSchema, provenJson);
}

/** A person who names a model for the whole run wants that one. An agent only passes on its session's. */
export function choosesModel(actor: Actor, options: RunOptions | undefined): boolean {
  return options?.model !== undefined && actor.kind !== "agent";
}

/** Fills in the phases for which nobody chose a model. The defaults hold only on the runtime that proved them. */
export async function withAdoptedModels(
  platform: Platform,
  projectId: string,
  { name, hash }: TunedSubject,
  settings: RunSettings,
): Promise<RunSettings> {
  const row = await platform.db.optimization.findFirst({
    where: { projectId, defaultFor: name },
    orderBy: { adoptedAt: "desc" },
    select: { id: true, provenJson: true },
  });
  const proven = row && provenOf(row);
  if (!row || proven?.runtime !== settings.runtime) return settings;
  const open = Object.entries(proven.phaseModels).filter(
    ([phase]) => !Object.hasOwn(settings.phaseModels, phase),
  );
  const phaseModels = Object.fromEntries(open);
  return {
    ...settings,
    phaseModels: { ...phaseModels, ...settings.phaseModels },
    tuning: { searchId: row.id, phaseModels, stale: await whyStale(platform, proven, hash) },
  };
}

/** The models that people chose. Whatever checks or repairs a task uses these, and stays the same while the task's vary. */
export function untunedModels({ phaseModels, tuning }: RunSettings): Record<string, string> {
  return Object.fromEntries(
    Object.entries(phaseModels).filter(([phase, model]) => tuning?.phaseModels[phase] !== model),
  );
}

/** Whether any phase still runs on the model that a search chose. */
export function isTuned(settings: RunSettings): boolean {
  return Object.keys(untunedModels(settings)).length < Object.keys(settings.phaseModels).length;
}

/** `hash` is that of the subject as it is now. Null when the proof still holds. */
export async function whyStale(
  platform: Platform,
  { subject, models }: ProvenModels,
  hash: string,
): Promise<string | null> {
  const catalog = await loadModelCatalog(platform);
  const repriced = models.filter(
    ({ name, price }) => contentHash(pricedModel(catalog, name)?.price ?? null) !== contentHash(price),
  );
  const causes = [
    hash !== subject.hash && `${subject.name} has changed since the search.`,
    repriced.length > 0 &&
      `The price of ${repriced.map(({ name }) => name).join(", ")} has changed since the search.`,
  ];
  return causes.filter(Boolean).join(" ") || null;
}
