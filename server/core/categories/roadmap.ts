import { CATEGORY_GUIDES, type Category, countCategories, rankCategories } from "./category";

interface Evidenced {
  category: Category;
  evidence: string;
}

export interface RoadmapEntry<Failure> {
  category: Category;
  count: number;
  /** Of all failures. */
  share: number;
  strategy: string;
  fixable: boolean;
  /** Similar failures, the largest group first. */
  groups: { signature: string; failures: Failure[] }[];
}

/** The same for failures that differ only in numbers, ids, addresses and paths. Selectors are kept apart. */
function failureSignature({ category, evidence }: Evidenced): string {
  const shape = evidence
    .slice(0, 300)
    .toLowerCase()
    .replace(/\b[a-z]+:\/\/[^\s"')]+|(?<![\w/])(?:\/[\w.@-]+){2,}/g, "<path>")
    .replace(/[\w-]+/g, (word) =>
      word.length >= 8 && /\d/.test(word) && !/^\d+m?s$/.test(word) ? "#" : word,
    )
    .replace(/\d+(?:[.,:]\d+)*/g, "#")
    .replace(/\s+/g, " ");
  return `${category} ${shape.trim()}`;
}

/** What to repair first: categories by how many failures they caused. */
export function repairRoadmap<Failure extends Evidenced>(
  failures: readonly Failure[],
): RoadmapEntry<Failure>[] {
  return rankCategories(countCategories(failures)).map((category) => {
    const own = failures.filter((failure) => failure.category === category);
    const { strategy, fixable } = CATEGORY_GUIDES[category];
    return {
      category,
      count: own.length,
      share: own.length / failures.length,
      strategy,
      fixable,
      groups: groupSimilar(own),
    };
  });
}

function groupSimilar<Failure extends Evidenced>(failures: Failure[]): RoadmapEntry<Failure>["groups"] {
  const groups = new Map<string, Failure[]>();
  for (const failure of failures) {
    const signature = failureSignature(failure);
    const group = groups.get(signature) ?? [];
    group.push(failure);
    groups.set(signature, group);
  }
  return [...groups]
    .map(([signature, similar]) => ({ signature, failures: similar }))
    .sort((a, b) => b.failures.length - a.failures.length);
}
