import type { ReactNode } from "react";
import { cn } from "./cn";

export function Skeleton({ className }: { className?: string }): ReactNode {
  return <div className={cn("h-4 animate-pulse rounded bg-muted", className)} />;
}

export function SkeletonRows({ rows = 4 }: { rows?: number }): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="space-y-5 p-4">
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} className="flex gap-4">
          <Skeleton className="w-20" />
          <Skeleton className={row % 2 === 0 ? "w-2/5" : "w-1/4"} />
          <Skeleton className="ml-auto w-16" />
        </div>
      ))}
    </div>
  );
}
