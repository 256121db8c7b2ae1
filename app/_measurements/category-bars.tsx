import type { ReactNode } from "react";
import { Badge } from "@/app/_ui/badge";
import { Meter } from "@/app/_ui/meter";
import {
  type Category,
  CATEGORY_GUIDES,
  type CategoryCounts,
  rankCategories,
} from "@/server/core/categories/category";
import { formatRate } from "@/server/core/measurements/measurement-text";

export function CategoryBadge({ category }: { category: Category }): ReactNode {
  return (
    <span title={CATEGORY_GUIDES[category].meaning} className="inline-flex">
      <Badge className="font-mono">{category}</Badge>
    </span>
  );
}

/** Failures by category, the most frequent first. Nothing when there are none. */
export function CategoryBars({ categories }: { categories: CategoryCounts }): ReactNode {
  const ranked = rankCategories(categories);
  const total = ranked.reduce((sum, category) => sum + (categories[category] ?? 0), 0);
  if (total === 0) return null;
  return (
    <ul aria-label="Failures by category" className="space-y-2">
      {ranked.map((category) => (
        <li key={category}>
          <CategoryBar category={category} amount={categories[category] ?? 0} total={total} />
        </li>
      ))}
    </ul>
  );
}

export function CategoryBar(props: { category: Category; amount: number; total: number }): ReactNode {
  const { category, amount, total } = props;
  return (
    <div className="flex items-center gap-3">
      <span title={CATEGORY_GUIDES[category].meaning} className="w-20 shrink-0 font-mono text-xs font-medium">
        {category}
      </span>
      <Meter
        label={`${amount} of ${total}`}
        total={total}
        parts={[{ amount, className: "rounded-full bg-danger/75" }]}
        className="h-2 flex-1"
      />
      <span className="min-w-18 text-right whitespace-nowrap text-fg-subtle tabular-nums">
        <span className="font-medium text-fg">{amount.toLocaleString("en-US")}</span> ·{" "}
        {formatRate(amount / total)}
      </span>
    </div>
  );
}
