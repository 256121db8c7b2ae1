import type { ApiOutputs } from "@/app/_client/trpc";

export type ModelSettings = ApiOutputs["models"]["settings"];
export type Provider = ModelSettings["providers"][number];
export type Limits = ModelSettings["limits"][number];
export type Price = ModelSettings["prices"][number];

/** The value of a number input that may be left empty. */
export function optionalNumber(text: string | undefined): number | null {
  return text ? Number(text) : null;
}
