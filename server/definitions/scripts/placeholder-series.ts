import type { Json } from "@/server/core/json";
import { contentHash } from "@/server/core/runs/replay-key";
import type { AgentRequest } from "@/server/core/runs/script-protocol";
import { placeholderAnswer } from "./placeholder";

/** A script that has asked the same thing this often, each time after the last answer, is looking for an end. */
const ROUNDS_OF_A_SEARCH = 10;
/** Prompts that differ in other ways may be a list worked through one by one, so they get far longer. */
const ROUNDS_OF_ANY_KIND = 200;

const PLACEHOLDER_ORDINAL = /placeholder(?: answer |-\w*-)(\d+)/gi;

/** The calls that have one schema. */
interface Series {
  firstOrdinal: number;
  unanswered: number;
  /** How often a call came while no other of the series was waiting. */
  rounds: number;
  /** The search round that each answered call was in, by its ordinal and by its prompt's hash. */
  searchRounds: Map<number | string, number>;
}

/**
 * The answers of one dry run. They are all new, so a script that looks until it finds nothing new would never end.
 * Such a search therefore runs dry after some rounds, while calls side by side and down a list never do.
 */
export class PlaceholderSeries {
  private readonly bySchema = new Map<string, Series>();

  /** Call this when the script asks, and its result when the call is answered. */
  ask(request: AgentRequest, ordinal: number): () => Json {
    const key = contentHash(request.schema ?? null);
    const series = this.bySchema.get(key) ?? newSeries(ordinal);
    this.bySchema.set(key, series);
    if (series.unanswered++ === 0) series.rounds++;
    const { rounds, searchRounds } = series;

    const promptHash = contentHash([request.prompt]);
    // A search repeats its prompt, or puts what it has found so far into the next one.
    let round = 1 + (searchRounds.get(promptHash) ?? 0);
    for (const [, quoted] of request.prompt.matchAll(PLACEHOLDER_ORDINAL))
      round = Math.max(round, 1 + (searchRounds.get(Number(quoted)) ?? 0));

    return () => {
      series.unanswered--;
      searchRounds.set(ordinal, round).set(promptHash, round);
      const dryRounds = Math.max(0, Math.min(round, rounds) - ROUNDS_OF_A_SEARCH);
      const isRepeated = dryRounds > 0 || rounds > ROUNDS_OF_ANY_KIND;
      return placeholderAnswer(request, isRepeated ? series.firstOrdinal : ordinal, { dryRounds });
    };
  }
}

function newSeries(firstOrdinal: number): Series {
  return { firstOrdinal, unanswered: 0, rounds: 0, searchRounds: new Map() };
}
