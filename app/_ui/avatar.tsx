import type { ReactNode } from "react";
import { cn } from "./cn";

/** The first letter of a name: round for a person, square for a project. */
export function Avatar({ name, kind = "person" }: { name: string; kind?: "person" | "project" }): ReactNode {
  const shape =
    kind === "person" ? "rounded-full bg-muted text-fg-muted" : "rounded-md bg-accent-soft text-accent";
  return (
    <span
      aria-hidden
      data-initial={/[\p{L}\p{N}]/u.exec(name)?.[0]}
      className={cn(
        "grid size-6 shrink-0 place-items-center border text-xs font-semibold uppercase before:content-[attr(data-initial)]",
        shape,
      )}
    />
  );
}
