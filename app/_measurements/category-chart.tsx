import type { ReactNode } from "react";
import { RankChart } from "@/app/_ui/amount-chart";
import { CATEGORY_GUIDES, type CategoryCounts, rankCategories } from "@/server/core/categories/category";

/** Failures by category, over many measurements. */
export function CategoryChart({ categories }: { categories: CategoryCounts }): ReactNode {
  const bars = rankCategories(categories).map((category) => ({
    label: category,
    amount: categories[category] ?? 0,
    note: <p className="max-w-56">{CATEGORY_GUIDES[category].meaning}</p>,
  }));
  if (bars.length === 0) return <p className="py-6 text-center text-fg-muted">Nothing has failed.</p>;
  return <RankChart label="Failures by category" bars={bars} />;
}
