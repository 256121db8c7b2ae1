import type { ReactNode } from "react";

export function InspectorPart({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="space-y-2 border-t pt-3">
      <h3 className="font-medium">{title}</h3>
      {children}
    </section>
  );
}
