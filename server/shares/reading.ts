import type { SharedDetail } from "@/server/core/share-view";
import { type Excerpt, excerptOfText } from "@/server/runs/excerpt";
import type { Masker } from "./mask";

/** How much of each prompt, answer or output a link shows. */
export const DETAIL_CHARACTERS = 20_000;

export interface Reading {
  hasDetails: boolean;
  /** The first agent or trial whose texts are wanted, counting from 1. */
  from: number;
}

/** Masks the texts of one agent or trial, by their titles, and leaves out those that it does not have. */
export function textsOf(mask: Masker, texts: Record<string, Excerpt | string | null>): SharedDetail["texts"] {
  return Object.entries(texts).flatMap(([title, text]) => {
    if (!text) return [];
    const excerpt = typeof text === "string" ? excerptOfText(text, DETAIL_CHARACTERS) : text;
    return [{ title, text: mask.excerpt(excerpt) }];
  });
}
