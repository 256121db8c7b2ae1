import { z } from "zod";
import { storedObject } from "@/server/core/stored";

export const CATEGORIES = [
  "AUTH",
  "RATE_LIMIT",
  "TIMEOUT",
  "UI_CHANGE",
  "TIMING",
  "CONTENT",
  "BROWSER",
  "UNKNOWN",
] as const;
export type Category = (typeof CATEGORIES)[number];

export interface CategoryGuide {
  meaning: string;
  /** What repairs it. People read this, and so does the fixer. */
  strategy: string;
  /** Whether a change to the workflow can repair it. */
  fixable: boolean;
}

export const CATEGORY_GUIDES: Record<Category, CategoryGuide> = {
  AUTH: {
    meaning: "A key, token or session is missing, wrong or expired, or a service denied access",
    strategy: "Sign in again, renew the key or cookies, or grant the missing permission.",
    fixable: false,
  },
  RATE_LIMIT: {
    meaning: "A service throttled the requests, was overloaded, or its quota or credit ran out",
    strategy: "Space the runs out, retry with a growing delay that honors Retry-After, or top up the quota.",
    fixable: true,
  },
  TIMEOUT: {
    meaning: "A time, turn or step budget ran out",
    strategy: "Find the slow step. Remove or combine steps, and raise a budget only if the work needs it.",
    fixable: true,
  },
  UI_CHANGE: {
    meaning: "A locator matched nothing, several elements, or the wrong kind of element",
    strategy: "Inspect the page as it is now and update the locator. Prefer roles, labels and test ids.",
    fixable: true,
  },
  TIMING: {
    meaning: "The target existed but was not ready",
    strategy: "Wait for the state that the next step needs, rather than for a fixed time, then retry.",
    fixable: true,
  },
  CONTENT: {
    meaning: "What was typed, posted or generated was wrong",
    strategy: "Check the input's length, format and uniqueness before sending it, and validate the output.",
    fixable: true,
  },
  BROWSER: {
    meaning: "The browser or its driver was missing, crashed or lost its connection",
    strategy:
      "Install a matching browser and driver, start a fresh one for each run, and relaunch on a crash.",
    fixable: true,
  },
  UNKNOWN: {
    meaning: "Anything else, such as a program bug, a missing file or a network fault",
    strategy: "Read the output, reproduce the failure, and repair the cause that it shows.",
    fixable: true,
  },
};

/** Reads a name as people type it: `rate limit`, `Rate-Limit` and `RATE_LIMIT` are the same. */
export function parseCategory(name: string): Category | null {
  const letters = name.toUpperCase().replace(/[^A-Z]/g, "");
  return CATEGORIES.find((category) => category.replace("_", "") === letters) ?? null;
}

export type CategoryCounts = Partial<Record<Category, number>>;

/** The categories that occur, most frequent first. */
export function rankCategories(counts: CategoryCounts): Category[] {
  return CATEGORIES.filter((category) => counts[category]).sort(
    (a, b) => (counts[b] ?? 0) - (counts[a] ?? 0),
  );
}

export function countCategories(trials: readonly { category: Category | null }[]): CategoryCounts {
  const counts: CategoryCounts = {};
  for (const { category } of trials) if (category) counts[category] = (counts[category] ?? 0) + 1;
  return counts;
}

export function addCategories(parts: readonly { categories: CategoryCounts }[]): CategoryCounts {
  const counts: CategoryCounts = {};
  for (const category of CATEGORIES) {
    const total = parts.reduce((sum, { categories }) => sum + (categories[category] ?? 0), 0);
    if (total > 0) counts[category] = total;
  }
  return counts;
}

/** A project's own rule: a regular expression that is tried before the built-in rules. */
export const customRuleSchema = storedObject({
  category: z.enum(CATEGORIES),
  pattern: z.string(),
  flags: z.string(),
  /** The author's own name for the failure, when it is not one of the eight. */
  detail: z.string().nullable(),
});
export type CustomRule = z.infer<typeof customRuleSchema>;
