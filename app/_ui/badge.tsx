import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { cn } from "./cn";
import { type Tone, TONE_TEXT, TONE_TINT } from "./tone";

interface BadgeProps {
  tone?: Tone;
  /** A status always has one, so that color is never its only sign. */
  icon?: LucideIcon;
  spin?: boolean;
  className?: string;
  children: ReactNode;
}

export function Badge({ tone = "neutral", icon: Icon, spin, className, children }: BadgeProps): ReactNode {
  const look =
    "inline-flex h-5 shrink-0 items-center gap-1 rounded-md border px-1.5 text-xs font-medium whitespace-nowrap";
  return (
    <span className={cn(look, TONE_TINT[tone], TONE_TEXT[tone], className)}>
      {Icon && <Icon className={cn("size-3", spin && "animate-spin")} strokeWidth={2.5} />}
      {children}
    </span>
  );
}
