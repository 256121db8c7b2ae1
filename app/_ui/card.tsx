import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";

/** A bordered surface without padding, so that tables and lists can reach its edges. */
export function Card({ className, ...props }: ComponentProps<"div">): ReactNode {
  return <div className={cn("min-w-0 rounded-lg border bg-surface shadow-card", className)} {...props} />;
}

/** The strip at the bottom of a card, for its buttons. */
export function CardFooter({ className, ...props }: ComponentProps<"div">): ReactNode {
  const look = "flex flex-wrap items-center justify-end gap-2 rounded-b-lg border-t bg-subtle px-4 py-3";
  return <div className={cn(look, className)} {...props} />;
}
