"use client";

import type { ComponentProps, ReactNode } from "react";
import { cn } from "./cn";
import { useFieldControl } from "./field";

export function Input({ className, ...props }: ComponentProps<"input">): ReactNode {
  return <input {...useFieldControl()} className={cn("control", className)} {...props} />;
}

/** Grows with its text. */
export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactNode {
  const look = "control field-sizing-content h-auto! max-h-80 min-h-16 py-1.5";
  return <textarea {...useFieldControl()} className={cn(look, className)} {...props} />;
}
