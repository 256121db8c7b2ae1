import { randomBytes } from "node:crypto";
import { z } from "zod";
import { storedObject } from "@/server/core/stored";
import { fixtureSchema } from "./markdown-workflow";

/** What one trial's `${…}` placeholders stand for. */
export const trialValuesSchema = storedObject({
  fixture: fixtureSchema.nullable(),
  /** Unique to the trial, and the same for its subject, criteria and verifier. */
  marker: z.string(),
});
export type TrialValues = z.infer<typeof trialValuesSchema>;

export const PLACEHOLDER = /\$\{([\p{L}_][\p{L}\p{N}_-]*)\}/gu;

/** A column `path` must not capture `${PATH}`. */
export const SYSTEM_VARIABLE =
  /^(HOME|PATH|USER|LOGNAME|SHELL|PWD|LANG|TERM|TMPDIR|HOST|HOSTNAME|PORT|ENV|RANDOM|UID|CI|TZ)$/;

export function newMarker(): string {
  return `m${randomBytes(6).toString("hex")}`;
}

/** Undefined for a name that is not the trial's. */
export function valueOf(name: string, { fixture, marker }: TrialValues): string | undefined {
  const columns = Object.entries(fixture?.values ?? {});
  const lower = name.toLowerCase();
  const column = columns.find(
    ([key]) => key === name || (key.toLowerCase() === lower && !SYSTEM_VARIABLE.test(name)),
  );
  if (column) return column[1].replace(/\$\{marker\}/gi, () => marker);
  if (lower === "marker") return marker;
  return lower === "id" ? fixture?.id : undefined;
}

export function fillText(
  template: string,
  trial: TrialValues,
  encode = (value: string): string => value,
): string {
  return template.replace(PLACEHOLDER, (placeholder, name: string) => {
    const value = valueOf(name, trial);
    return value === undefined ? placeholder : encode(value);
  });
}
