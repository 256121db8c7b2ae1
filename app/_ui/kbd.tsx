import type { ReactNode } from "react";

export function Kbd({ children }: { children: ReactNode }): ReactNode {
  return (
    <kbd className="inline-grid h-5 min-w-5 place-items-center rounded border bg-subtle px-1 font-sans text-[11px] text-fg-subtle">
      {children}
    </kbd>
  );
}
