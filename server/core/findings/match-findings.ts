import { z } from "zod";
import { storedObject } from "@/server/core/stored";

/** What a finding is known by when its line has moved or a model words it differently. */
export const traitsSchema = storedObject({
  file: z.string(),
  line: z.number().nullable(),
  title: z.string(),
  /** A hash of the code on its line. Null when that could not be read. */
  anchor: z.string().nullable(),
});
export type Traits = z.infer<typeof traitsSchema>;

/** The share of their words that two titles need in common, on the same code and without any. */
const LIKENESS = { anchored: 0.4, unanchored: 0.8 };
const MIN_SHARED_WORDS = 2;
/** Rewording is looked for among this many pairs at one place, since each pair is compared. */
const MAX_PAIRS = 10_000;
const FILLERS = new Set(
  "a an and are as at be by can for from in is it may no not of on or that the this to when with".split(" "),
);

interface MatchOptions {
  /** Files that are no longer there, whose findings may have gone with them to another name. */
  goneFiles?: ReadonlySet<string>;
  /** The same title on other code is another finding. */
  needsSameCode?: boolean;
}

type Pairing = <Old extends Traits, Now extends Traits>(old: Old[], now: Now[]) => [Old, Now][];

/** For each finding of now, the earlier one that it continues. No earlier one is used twice. */
export function matchFindings<Old extends Traits, Now extends Traits>(
  earlier: Old[],
  current: Now[],
  { goneFiles, needsSameCode = false }: MatchOptions = {},
): Map<Now, Old> {
  const matches = new Map<Now, Old>();
  const left = new Set(earlier);
  const pass = (
    keyOf: (finding: Traits) => unknown[],
    pair: Pairing,
    mayMatch?: (old: Old) => boolean,
  ): void => {
    const groups = new Map<string, { old: Old[]; now: Now[] }>();
    for (const finding of left) {
      if (mayMatch && !mayMatch(finding)) continue;
      const key = JSON.stringify(keyOf(finding));
      const group = groups.get(key) ?? { old: [], now: [] };
      groups.set(key, group);
      group.old.push(finding);
    }
    for (const finding of current)
      if (!matches.has(finding)) groups.get(JSON.stringify(keyOf(finding)))?.now.push(finding);
    for (const [old, now] of [...groups.values()].flatMap((group) => pair(group.old, group.now))) {
      matches.set(now, old);
      left.delete(old);
    }
  };

  pass(({ file, title, anchor }) => [file, titleKey(title), anchor], pairByLine);
  pass(({ file, anchor }) => [file, anchor], pairByWords);
  if (!needsSameCode) pass(({ file, title }) => [file, titleKey(title)], pairByLine);
  pass(
    ({ title, anchor }) => [titleKey(title), anchor],
    pairByLine,
    ({ file, anchor }) => anchor !== null && goneFiles?.has(file) === true,
  );
  return matches;
}

/** A title without its letter case, its spacing and the line numbers that it cites. */
export function titleKey(title: string): string {
  return title
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/(\blines? |(?<=\.[a-z]{1,5}):)\d+(?: ?[-–] ?\d+)?/g, "$1")
    .replace(/[. ]+$/, "");
}

/** Keeps their order in the file. Where one side has more, those farthest from a partner are left over. */
const pairByLine: Pairing = (old, now) => {
  const lineOf = (finding: Traits | undefined): number => (finding ? (finding.line ?? 0) : Infinity);
  const [before, after] = [old, now].map((side) => side.toSorted((a, b) => lineOf(a) - lineOf(b))) as [
    typeof old,
    typeof now,
  ];
  const pairs: [(typeof old)[number], (typeof now)[number]][] = [];
  let [i, j] = [0, 0];
  for (;;) {
    const [first, second] = [before[i], after[j]];
    if (!first || !second) return pairs;
    const surplus = before.length - i - (after.length - j);
    const distance = Math.abs(lineOf(first) - lineOf(second));
    if (surplus > 0 && Math.abs(lineOf(before[i + 1]) - lineOf(second)) < distance) i++;
    else if (surplus < 0 && Math.abs(lineOf(first) - lineOf(after[j + 1])) < distance) j++;
    else {
      pairs.push([first, second]);
      [i, j] = [i + 1, j + 1];
    }
  }
};

const pairByWords: Pairing = (old, now) => {
  if (old.length * now.length > MAX_PAIRS) return [];
  const worded = now.map((second) => ({ second, words: wordsOf(second.title) }));
  const candidates = old.flatMap((first) => {
    const own = wordsOf(first.title);
    const needed = first.anchor === null ? LIKENESS.unanchored : LIKENESS.anchored;
    return worded.flatMap(({ second, words }) => {
      const shared = [...words].filter((word) => own.has(word)).length;
      const likeness = (2 * shared) / (own.size + words.size);
      return shared >= MIN_SHARED_WORDS && likeness >= needed ? [{ first, second, likeness }] : [];
    });
  });
  const used = new Set<Traits>();
  return candidates
    .sort((a, b) => b.likeness - a.likeness)
    .flatMap(({ first, second }) => {
      if (used.has(first) || used.has(second)) return [];
      used.add(first).add(second);
      return [[first, second]];
    });
};

function wordsOf(title: string): Set<string> {
  const words = titleKey(title).match(/[\p{L}\p{N}_]+/gu) ?? [];
  return new Set(words.filter((word) => !FILLERS.has(word)).map((word) => word.replace(/(?<=...)s$/, "")));
}
