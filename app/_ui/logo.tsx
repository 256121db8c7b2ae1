import type { ReactNode } from "react";

export function Logo({ className }: { className: string }): ReactNode {
  return <img src="/icon.svg" alt="" className={className} />;
}
