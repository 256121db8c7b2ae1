import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { cn } from "./cn";

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  className?: string;
  /** What would be here, and how it gets here. */
  children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, action, className, children }: EmptyStateProps): ReactNode {
  return (
    <div className={cn("flex flex-col items-center px-6 py-12 text-center", className)}>
      <span className="mb-3 grid size-10 place-items-center rounded-lg border bg-subtle text-fg-subtle shadow-card">
        <Icon className="size-5" strokeWidth={1.5} />
      </span>
      <p className="text-base font-medium">{title}</p>
      {children && <div className="mt-1 max-w-md text-fg-muted wrap-anywhere">{children}</div>}
      {action && <div className="mt-4 flex flex-wrap justify-center gap-2">{action}</div>}
    </div>
  );
}
